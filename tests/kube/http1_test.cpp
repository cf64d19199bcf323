#include <random>

#include <boost/asio/ip/tcp.hpp>

#include "tests/kube/conversation.hpp"
#include "tests/kube/gzipped.hpp"

namespace kube {
namespace {

using namespace std::chrono_literals;
using support::answer;
using support::Answer;
using support::then_hang_up;

class Http1 : public OverHttp {};
INSTANTIATE_TEST_SUITE_P(, Http1, testing::Values(support::Http::v1));

TEST_P(Http1, ABrokenReplyIsNoAnswerAndSpoilsNoLaterRequest) {
  const std::string packed = gzipped(R"({"kind":"Status"})");
  const std::string half_packed = packed.substr(0, packed.size() / 2);
  const std::vector<std::pair<const char*, Answer>> cases{
      {"nothing", {}},
      {"another protocol", {"SSH-2.0-OpenSSH_9.2\r\n\r\n"}},
      {"a code that is no number", {"HTTP/1.1 2x0 OK\r\n\r\n"}},
      {"a negative length", {"HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n{}"}},
      {"a length that never comes", {"HTTP/1.1 200 OK\r\nContent-Length: 18446744073709551615\r\n\r\n{}"}},
      {"a chunk size that is no number", {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n{}\r\n"}},
      {"no last chunk", support::open_stream({"{}"})},
      {"a header without end", {"HTTP/1.1 200 OK\r\nX: " + std::string(300'000, 'x')}},
      {"not gzip", answer(200, "plain text", kGzipEncoding)},
      {"half a gzip stream", answer(200, half_packed, kGzipEncoding)},
      {"half a gzip stream of no stated length",
       {fmt::format("HTTP/1.1 200 OK\r\n{}\r\n{}", kGzipEncoding, half_packed)}},
  };
  for (const auto& [name, broken] : cases) {
    Conversation talk({then_hang_up(broken), answer(200, "fine")});
    const Reply reply = talk.get();
    EXPECT_TRUE(reply.unanswered()) << name;
    EXPECT_NE(reply.failure, "") << name;
    EXPECT_EQ(talk.get().body, "fine") << name;
  }
}

TEST_P(Http1, AReplyCutAtAnyByteIsNoAnswer) {
  const std::string whole = answer(200, R"({"items":[]})").bytes;
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_TRUE(Conversation({then_hang_up({whole.substr(0, length)})}).get().unanswered()) << length;
  }
}

TEST_P(Http1, AnyMangledReplyEndsInACodeOrACause) {
  const std::array originals{answer(200, gzipped("{}"), kGzipEncoding).bytes,
                             support::open_stream({"{", "}"}).bytes + "0\r\n\r\n",
                             answer(429, "{}", "Retry-After: 1\r\nDate: Sun, 09 Sep 2001 01:46:40 GMT\r\n").bytes};
  for (unsigned seed = 0; seed < 120; ++seed) {
    std::mt19937 random(seed);
    std::string bytes = originals.at(seed % originals.size());
    for (auto left = 1 + (random() % 3); left > 0; --left) bytes[random() % bytes.size()] = static_cast<char>(random());
    const Reply reply = Conversation({then_hang_up({bytes})}).heartbeat();
    EXPECT_EQ(reply.unanswered(), !reply.failure.empty()) << "seed " << seed;
  }
}

TEST_P(Http1, TakesABodyThatEndsWithTheConnection) {
  EXPECT_EQ(Conversation({then_hang_up({"HTTP/1.0 200 OK\r\n\r\nall of it"})}).get().body, "all of it");
}

TEST_P(Http1, NeverTakesSurplusBytesForTheNextReply) {
  Conversation talk({{answer(200, "first").bytes + answer(200, "surplus").bytes}, answer(200, "second")});
  EXPECT_EQ(talk.get().body, "first");
  EXPECT_EQ(talk.get().body, "second");
}

TEST_P(Http1, ARefusalThatComesBeforeTheBodyIsSentIsStillRead) {
  using boost::asio::ip::tcp;
  boost::asio::io_context context;
  tcp::acceptor listener(context, {boost::asio::ip::address_v4::loopback(), 0});
  Client client({.url = fmt::format("http://127.0.0.1:{}", listener.local_endpoint().port())});
  const std::jthread proxy([&] {
    tcp::socket peer = listener.accept();
    std::array<char, 16> start{};
    peer.read_some(boost::asio::buffer(start));
    peer.send(boost::asio::buffer(answer(413, "too large").bytes));
  });
  EXPECT_EQ(
      base::run(client.send({.method = "POST", .path = "/a", .body = std::string(base::kMaxObjectBytes, ' ')})).code,
      413);
  EXPECT_TRUE(client.link_up());
}

TEST_P(Http1, AReplyThatKeepsMovingOutlastsTheTimeout) {
  using boost::asio::ip::tcp;
  boost::asio::io_context context;
  tcp::acceptor listener(context, {boost::asio::ip::address_v4::loopback(), 0});
  Client client({.url = fmt::format("http://127.0.0.1:{}", listener.local_endpoint().port())});
  const std::jthread trickle([&] {
    tcp::socket peer = listener.accept();
    std::array<char, 4096> request{};
    boost::system::error_code ignored;
    peer.read_some(boost::asio::buffer(request), ignored);
    peer.send(boost::asio::buffer(std::string_view("HTTP/1.1 200 OK\r\nContent-Length: 30\r\n\r\n")), 0, ignored);
    for (int i = 0; i < 30; ++i) {
      std::this_thread::sleep_for(50ms);
      peer.send(boost::asio::buffer("x", 1), 0, ignored);
    }
  });
  EXPECT_EQ(base::run(client.send({.path = "/a", .timeout = 1s})).body, std::string(30, 'x'));
}

}  // namespace
}  // namespace kube
