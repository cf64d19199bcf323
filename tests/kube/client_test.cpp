#include "kube/client.hpp"

#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <boost/asio/ip/tcp.hpp>

#include "base/error.hpp"
#include "kube/retry.hpp"
#include "tests/kube/gzipped.hpp"
#include "tests/support/scripted_server.hpp"
#include "tests/support/turning.hpp"

namespace kube {
namespace {

using namespace std::chrono_literals;
using support::answer;
using support::Answer;
using support::then_hang_up;
using testing::ElementsAre;
using testing::HasSubstr;

struct Conversation {
  explicit Conversation(std::vector<Answer> script) : server(std::move(script)), client({.url = server.url()}) {}

  Reply get() { return base::run(client.get("/api")); }
  // A heartbeat is never retried, so its reply shows what the server said.
  Reply heartbeat(base::Duration timeout = 30s) {
    return base::run(client.send({.path = "/api", .timeout = timeout, .heartbeat = true}));
  }

  [[nodiscard]] std::vector<std::size_t> connections() const {
    std::vector<std::size_t> used;
    std::ranges::transform(server.heard(), std::back_inserter(used), &support::ScriptedServer::Heard::connection);
    return used;
  }

  support::ScriptedServer server;
  Client client;
};

base::Task<> stream_into(Client& client, Interrupt* interrupt, std::string& body, std::optional<Reply>& ended) {
  Request request{.path = "/stream"};
  const BodySink sink = [&body](std::string_view piece) { body += piece; };
  ended = co_await client.stream(std::move(request), sink, interrupt);
}

TEST(Client, SendsEachVerbWithItsBodyOverOneConnection) {
  Conversation talk({answer(201, "made"), answer(200, ""), answer(200, ""), answer(200, "")});
  const base::Json body = base::Object{{"replicas", 3}};
  const Reply created = base::run(talk.client.post("/a", body));
  base::run(talk.client.put("/b", body));
  base::run(talk.client.merge_patch("/c", body));
  base::run(talk.client.remove("/d", body));

  EXPECT_EQ(created.code, 201);
  EXPECT_EQ(created.body, "made");
  const auto heard = talk.server.heard();
  using Heard = support::ScriptedServer::Heard;
  const auto sent = [](const char* line, const char* type) {
    return testing::AllOf(testing::Field(&Heard::line, line), testing::Field(&Heard::headers, HasSubstr(type)),
                          testing::Field(&Heard::body, R"({"replicas":3})"));
  };
  EXPECT_THAT(heard, ElementsAre(sent("POST /a", "Content-Type: application/json"),
                                 sent("PUT /b", "Content-Type: application/json"),
                                 sent("PATCH /c", "Content-Type: application/merge-patch+json"),
                                 sent("DELETE /d", "Content-Type: application/json")));
  EXPECT_THAT(talk.connections(), testing::Each(0U));
}

TEST(Client, WaitsOutRetryAfterBeforeItTriesAgain) {
  Conversation talk({answer(429, "{}", "Retry-After: 1\r\n"), answer(200, "at last")});
  EXPECT_EQ(talk.get().body, "at last");
  const auto heard = talk.server.heard();
  ASSERT_EQ(heard.size(), 2U);
  EXPECT_GE(heard[1].at - heard[0].at, 1s);
}

TEST(Client, ReadsRetryAfterAsSecondsOrByTheServersClockAndCapsIt) {
  const std::vector<std::pair<const char*, base::Duration>> cases{
      {"Retry-After: 7\r\n", 7s},
      {"Retry-After: Sun, 09 Sep 2001 01:47:00 GMT\r\nDate: Sun, 09 Sep 2001 01:46:40 GMT\r\n", 20s},
      {"Retry-After: Sun, 09 Sep 2001 01:46:00 GMT\r\nDate: Sun, 09 Sep 2001 01:46:40 GMT\r\n", 0s},
      {"Retry-After: 864000\r\n", 5min},
      {"Retry-After: -3\r\n", 0s},
      {"Retry-After: soon\r\n", 0s},
  };
  for (const auto& [headers, wait] : cases) {
    const Reply reply = Conversation({answer(429, "", headers)}).heartbeat();
    EXPECT_EQ(reply.code, 429) << headers;
    EXPECT_EQ(reply.retry_after, wait) << headers;
  }
}

TEST(Client, HandsAServerErrorToTheCallerWithoutRepeatingTheWrite) {
  for (const int code : {500, 502, 503, 504}) {
    Conversation talk({answer(code, R"({"message":"etcd is away"})"), answer(201, "{}")});
    const Reply reply = base::run(talk.client.post("/a", base::Object{}));
    EXPECT_EQ(reply.code, code);
    EXPECT_EQ(reply.problem(), "etcd is away");
    EXPECT_TRUE(talk.client.link_up());
  }
}

TEST(Client, ABrokenReplyIsNoAnswerAndSpoilsNoLaterRequest) {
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

TEST(Client, AReplyCutAtAnyByteIsNoAnswer) {
  const std::string whole = answer(200, R"({"items":[]})").bytes;
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_TRUE(Conversation({then_hang_up({whole.substr(0, length)})}).get().unanswered()) << length;
  }
}

TEST(Client, AnyMangledReplyEndsInACodeOrACause) {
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

TEST(Client, TakesABodyThatEndsWithTheConnection) {
  EXPECT_EQ(Conversation({then_hang_up({"HTTP/1.0 200 OK\r\n\r\nall of it"})}).get().body, "all of it");
}

TEST(Client, AsksForGzipAndUnpacksIt) {
  std::string plain;
  for (int i = 0; i < 50'000; ++i) plain += std::to_string(i);
  Conversation talk({answer(200, gzipped(plain), kGzipEncoding)});
  EXPECT_TRUE(talk.get().body == plain);
  EXPECT_THAT(talk.server.heard().at(0).headers, HasSubstr("Accept-Encoding: gzip"));
}

TEST(Client, AReplyThatUnpacksPast16MiBIsRefusedByName) {
  const Reply reply =
      Conversation({answer(200, gzipped(std::string(base::kMaxObjectBytes + 1, ' ')), kGzipEncoding)}).get();
  EXPECT_TRUE(reply.unanswered());
  EXPECT_THAT(reply.failure, HasSubstr("16 MiB"));
}

TEST(Client, GivesUpOnAServerThatFallsSilent) {
  for (const Answer& stalled : {Answer{}, Answer{"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"}}) {
    Conversation talk({stalled});
    const Reply reply = base::run(talk.client.send({.path = "/api", .timeout = 50ms}));
    EXPECT_TRUE(reply.unanswered());
    EXPECT_THAT(reply.failure, HasSubstr("timed out"));
  }
}

TEST(Client, ReconnectsUnnoticedWhenAKeptConnectionWasClosed) {
  Conversation talk({then_hang_up(answer(200, "first")), answer(200, "second")});
  std::vector<bool> changes;
  talk.client.on_link_change([&](bool up) { changes.push_back(up); });
  EXPECT_EQ(talk.get().body, "first");
  EXPECT_EQ(talk.get().body, "second");
  EXPECT_THAT(talk.connections(), ElementsAre(0U, 1U));
  EXPECT_THAT(changes, testing::IsEmpty());
}

TEST(Client, NeverTakesSurplusBytesForTheNextReply) {
  Conversation talk({{answer(200, "first").bytes + answer(200, "surplus").bytes}, answer(200, "second")});
  EXPECT_EQ(talk.get().body, "first");
  EXPECT_EQ(talk.get().body, "second");
}

TEST(Client, TellsOnceThatTheLinkIsDownAndOnceThatItIsBack) {
  Conversation talk({then_hang_up({}), then_hang_up({}), answer(400, "")});
  std::vector<bool> changes;
  talk.client.on_link_change([&](bool up) { changes.push_back(up); });
  talk.get();
  talk.get();
  EXPECT_FALSE(talk.client.link_up());
  EXPECT_NE(talk.client.link_failure(), "");
  talk.get();
  EXPECT_TRUE(talk.client.link_up());
  EXPECT_THAT(changes, ElementsAre(false, true));
}

TEST(Client, AFailedHeartbeatDropsEveryConnection) {
  Conversation talk({support::open_stream({"begun"})});
  std::string body;
  std::optional<Reply> ended;
  base::spawn(stream_into(talk.client, nullptr, body, ended));
  EXPECT_TRUE(support::turn_until([&] { return body == "begun"; }));
  EXPECT_TRUE(talk.heartbeat(50ms).unanswered());
  ASSERT_TRUE(support::turn_until([&] { return ended.has_value(); }));
  EXPECT_TRUE(ended->unanswered());
  EXPECT_FALSE(talk.client.link_up());
}

TEST(Client, AnInterruptEndsAStreamAndLeavesTheLinkUp) {
  Conversation talk({support::open_stream({"begun"})});
  Interrupt interrupt;
  std::string body;
  std::optional<Reply> ended;
  base::spawn(stream_into(talk.client, &interrupt, body, ended));
  EXPECT_TRUE(support::turn_until([&] { return body == "begun"; }));
  interrupt.trigger();
  ASSERT_TRUE(support::turn_until([&] { return ended.has_value(); }));
  EXPECT_TRUE(ended->unanswered());
  EXPECT_TRUE(talk.client.link_up());
}

TEST(Client, WhatTheGateTurnsDownNeverReachesTheServer) {
  Conversation talk({answer(200, "read")});
  talk.client.set_gate([](const Request& request) { return request.method == "GET"; });
  EXPECT_TRUE(base::run(talk.client.remove("/a")).unanswered());
  EXPECT_EQ(talk.get().body, "read");
  EXPECT_EQ(talk.server.heard().size(), 1U);
}

TEST(Client, APathWithALineBreakIsNeverSent) {
  Conversation talk({answer(200, "")});
  EXPECT_TRUE(base::run(talk.client.get("/a\r\nX-Extra:1")).unanswered());
  EXPECT_TRUE(talk.server.heard().empty());
}

TEST(Client, GatewayErrorsAreAnOutageUnlessTheyMayBeOneAggregatedApis) {
  std::vector<Answer> script(6, answer(503, "no upstream"));
  script.push_back(answer(200, "{}"));
  Conversation talk(script);
  for (int i = 0; i < 3; ++i) base::run(talk.client.get("/apis/metrics.k8s.io/v1beta1"));
  EXPECT_TRUE(talk.client.link_up());
  for (int i = 0; i < 3; ++i) base::run(talk.client.get("/apis/apps/v1/namespaces/a/deployments/b.c"));
  EXPECT_FALSE(talk.client.link_up());
  talk.get();
  EXPECT_TRUE(talk.client.link_up());
}

TEST(Retry, WaitsAsLongAsTheFailedRequestAskedUntilATrySucceeds) {
  Conversation talk({answer(503, "", "Retry-After: 200\r\n")});
  Retry retry("testing", {.longest = 1s}, talk.client);
  retry.failed(talk.get().error());
  EXPECT_GT(retry.next_delay(), 100s);
  retry.succeeded();
  EXPECT_LE(retry.next_delay(), 1s);
}

TEST(Client, OnlyAStreamThatHasNotBegunIsAllowedTheLongerSilence) {
  Conversation talk({support::open_stream({}), support::open_stream({"event"})});
  const auto given_up_after = [&](base::Duration first_silence) {
    const auto began = base::Clock::now();
    const Request request{.path = "/stream", .timeout = 300ms, .first_silence = first_silence};
    EXPECT_THAT(base::run(talk.client.stream(request, [](std::string_view) {})).failure, HasSubstr("timed out"));
    return base::Clock::now() - began;
  };
  EXPECT_GE(given_up_after(700ms), 700ms);
  EXPECT_LT(given_up_after(60s), 60s);
}

TEST(Client, KeepsTheWarningsOfManyHeaders) {
  std::string headers = "Warning: 299 - \"first\", 299 - \"second\"\r\n";
  for (int i = 0; i < 200; ++i) headers += fmt::format("Warning: 299 - \"{:0256}\"\r\n", i);
  const Reply reply = Conversation({answer(200, "{}", headers)}).get();
  ASSERT_EQ(reply.warnings.size(), 202U);
  EXPECT_EQ(reply.warnings[1], "second");
  EXPECT_EQ(reply.warnings.back(), fmt::format("{:0256}", 199));
}

TEST(Client, RepeatsAWriteWhereA307Points) {
  const support::ScriptedServer other({answer(201, "made")});
  Conversation talk({answer(307, "", "Location: /moved/a?dryRun=All\r\n"),
                     answer(308, "", "Location: " + other.url() + "/b\r\n"), answer(200, "home")});
  EXPECT_EQ(base::run(talk.client.post("/a", base::Object{{"n", 1}})).body, "made");
  EXPECT_EQ(talk.server.heard().at(1).line, "POST /moved/a?dryRun=All");
  EXPECT_EQ(other.heard().at(0).line, "POST /b");
  EXPECT_EQ(other.heard().at(0).body, R"({"n":1})");
  EXPECT_EQ(talk.get().body, "home");
}

TEST(Client, FollowsA302OnlyForAReadAndNoRedirectForEver) {
  const Answer found = answer(302, "", "Location: /login\r\n");
  EXPECT_EQ(Conversation({found, answer(200, "there")}).get().body, "there");
  EXPECT_EQ(base::run(Conversation({found, answer(200, "there")}).client.remove("/a")).code, 302);
  EXPECT_THAT(Conversation(std::vector(11, found)).get().failure, HasSubstr("more than 10"));
}

TEST(Client, ABare404SaysThatAKindIsAbsentOnlyIfDiscoveryAgrees) {
  const Answer bare = answer(404, "404 page not found");
  const Answer without = answer(200, R"({"kind":"APIGroupList","groups":[]})");
  const Answer with = answer(200, R"({"kind":"APIGroupList","groups":[{"versions":[{"groupVersion":"a.io/v1"}]}]})");
  const auto serving = [](std::string_view plural, bool namespaced) {
    return answer(200, fmt::format(R"({{"groupVersion":"a.io/v1","resources":[{{"name":"{}","namespaced":{}}}]}})",
                                   plural, namespaced));
  };
  const std::vector<std::tuple<const char*, std::vector<Answer>, bool, bool>> cases{
      {"no such version", {bare, without}, true, true},
      {"no such resource", {bare, with, serving("others", true)}, true, true},
      {"another scope", {bare, with, serving("things", false)}, true, true},
      {"a passing 404", {bare, with, serving("things", true)}, false, true},
      {"a failing discovery", {bare, with, answer(503, "")}, false, true},
      {"an ingress with no backend", {bare, bare}, false, false},
      {"a portal", {bare, answer(200, "<html>")}, false, false},
  };
  for (const auto& [name, script, absent, link_up] : cases) {
    Conversation talk(script);
    const Reply reply = base::run(talk.client.get("/apis/a.io/v1/namespaces/shop/things/web"));
    EXPECT_EQ(reply.not_found(), absent) << name;
    EXPECT_EQ(reply.unanswered(), !absent) << name;
    EXPECT_EQ(talk.client.link_up(), link_up) << name;
  }
}

TEST(Client, APortalsPageIsNotTheSuccessOfADeletion) {
  for (const char* page : {"<html>Welcome</html>", "", R"({"status":"ok"})"}) {
    Conversation talk(std::vector(3, answer(200, page)));
    for (int i = 0; i < 3; ++i)
      EXPECT_TRUE(base::run(talk.client.remove("/api/v1/namespaces/shop")).unanswered()) << page;
    EXPECT_FALSE(talk.client.link_up());
  }
}

TEST(Client, AWebhookThatRefusesWith503IsNoOutage) {
  Conversation talk(std::vector(4, answer(503, R"({"kind":"Status","message":"admission webhook denied"})")));
  for (int i = 0; i < 4; ++i) EXPECT_EQ(base::run(talk.client.post("/api/v1/namespaces", base::Object{})).code, 503);
  EXPECT_TRUE(talk.client.link_up());
}

TEST(Client, ARefusalThatComesBeforeTheBodyIsSentIsStillRead) {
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

}  // namespace
}  // namespace kube
