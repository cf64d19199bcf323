#include <list>

#include "base/metrics.hpp"
#include "tests/kube/conversation.hpp"
#include "tests/support/self_signed.hpp"
#include "tests/support/turning.hpp"

namespace kube {
namespace {

using namespace std::chrono_literals;
using support::answer;
using support::Answer;
using support::Fault;
using support::open_stream;
using support::turn_until;
using support::with_fault;
using testing::ElementsAre;
using testing::HasSubstr;

class Http2 : public OverHttp {};
INSTANTIATE_TEST_SUITE_P(, Http2, testing::Values(support::Http::v2));

struct OpenStream {
  explicit OpenStream(Client& client) { base::spawn(stream_into(client, &interrupt, body, ended)); }
  OpenStream(const OpenStream&) = delete;
  OpenStream& operator=(const OpenStream&) = delete;
  ~OpenStream() {
    interrupt.trigger();
    turn_until([this] { return ended.has_value(); });
  }
  [[nodiscard]] bool begins() const {
    return turn_until([this] { return !body.empty(); });
  }

  Interrupt interrupt;
  std::string body;
  std::optional<Reply> ended;
};

TEST_P(Http2, RequestsThatBeginAtOnceShareOneConnection) {
  Conversation talk(std::vector(40, open_stream({"begun"})));
  std::list<OpenStream> streams;
  for (int i = 0; i < 40; ++i) streams.emplace_back(talk.client);
  for (const auto& each : streams) EXPECT_TRUE(each.begins());
  EXPECT_THAT(talk.connections(), testing::Each(0U));
}

TEST_P(Http2, WhatExceedsTheServersLimitOfStreamsTakesAnotherConnection) {
  Conversation talk(std::vector(5, open_stream({"begun"})), GetParam(), 2);
  std::list<OpenStream> streams;
  for (int i = 0; i < 5; ++i) streams.emplace_back(talk.client);
  for (const auto& each : streams) EXPECT_TRUE(each.begins());
  EXPECT_THAT(talk.connections(), testing::UnorderedElementsAre(0U, 0U, 1U, 1U, 2U));
}

TEST_P(Http2, ARefusedStreamIsSentAgainButNotForEver) {
  const Answer refusal = with_fault({}, Fault::refuse_stream);
  Conversation talk({refusal, answer(201, "made")});
  EXPECT_EQ(base::run(talk.client.post("/a", base::Object{{"n", 1}})).body, "made");
  EXPECT_EQ(talk.server.heard().at(1).body, R"({"n":1})");
  EXPECT_THAT(Conversation(std::vector(5, refusal)).get().failure, HasSubstr("REFUSED_STREAM"));
}

TEST_P(Http2, AfterAGoawayOldStreamsGoOnAndNewOnesMove) {
  Conversation talk(
      {open_stream({"begun"}), with_fault(answer(200, "last"), Fault::go_away_after), answer(200, "new")});
  const OpenStream watch(talk.client);
  ASSERT_TRUE(watch.begins());
  EXPECT_EQ(talk.get().body, "last");
  EXPECT_EQ(talk.get().body, "new");
  EXPECT_THAT(talk.connections(), ElementsAre(0U, 0U, 1U));
  EXPECT_FALSE(watch.ended);
}

TEST_P(Http2, AWriteThatAGoawayLeftOutIsSentOnANewConnection) {
  Conversation talk({with_fault({}, Fault::go_away_before), answer(201, "made")});
  EXPECT_EQ(base::run(talk.client.post("/a", base::Object{})).body, "made");
  EXPECT_THAT(talk.connections(), ElementsAre(0U, 1U));
}

TEST_P(Http2, AResetOrATimeoutHarmsNoOtherStream) {
  Conversation talk({open_stream({"begun"}), with_fault(open_stream({"half"}), Fault::reset_after_body), Answer{},
                     answer(200, "fine")});
  const OpenStream watch(talk.client);
  ASSERT_TRUE(watch.begins());
  EXPECT_THAT(base::run(talk.client.send({.path = "/api"})).failure, HasSubstr("reset"));
  EXPECT_THAT(base::run(talk.client.send({.path = "/api", .timeout = 100ms})).failure, HasSubstr("timed out"));
  EXPECT_EQ(talk.get().body, "fine");
  EXPECT_THAT(talk.connections(), testing::Each(0U));
  EXPECT_FALSE(watch.ended);
  EXPECT_TRUE(talk.client.link_up());
}

TEST_P(Http2, AnObjectThatTheServerKeepsCuttingShortIsFetchedByAWatch) {
  const Answer cut = with_fault(open_stream({"half"}), Fault::reset_after_body);
  const std::string object = R"({"metadata":{"name":"big","resourceVersion":"7"},"spec":{}})";
  const Answer metadata = answer(200, R"({"metadata":{"name":"big","resourceVersion":"7"}})");
  const Answer stale_then_current =
      open_stream({R"({"type":"ADDED","object":{"metadata":{"name":"big","resourceVersion":"6"}}})", "\n",
                   R"({"type":"MODIFIED","object":)" + object + "}\n"});
  Conversation talk(
      {cut, answer(200, object), cut, cut, metadata, stale_then_current, cut, cut, metadata, answer(403, "{}")});
  const auto get = [&] { return base::run(talk.client.get("/api/v1/nodes/big")); };
  EXPECT_EQ(get().body, object);
  EXPECT_EQ(get().body, object);
  EXPECT_EQ(talk.server.heard().at(5).line,
            "GET /api/v1/nodes?watch=1&resourceVersion=0&fieldSelector=metadata.name%3Dbig");
  EXPECT_THAT(get().failure, HasSubstr("reset"));
}

TEST_P(Http2, ANewCertificateTakesANewConnectionAndEndsTheWatches) {
  struct Replaceable final : Credentials {
    base::Task<std::shared_ptr<const Identity>> current() override { co_return identity; }
    void refused(const Identity& /*identity*/) override {}
    std::shared_ptr<const Identity> identity = std::make_shared<Identity>(support::self_signed("/CN=old"));
  };
  const auto credentials = std::make_shared<Replaceable>();
  const support::ScriptedServer server({open_stream({"begun"}), answer(200, "new")}, GetParam());
  Client client({.url = server.url(), .skip_verification = true, .credentials = credentials});
  const OpenStream watch(client);
  ASSERT_TRUE(watch.begins());
  credentials->identity = std::make_shared<Identity>(support::self_signed("/CN=new"));
  EXPECT_EQ(base::run(client.get("/api")).body, "new");
  EXPECT_EQ(server.heard().at(1).connection, 1U);
  EXPECT_TRUE(watch.ended);
}

TEST_P(Http2, CountsTheBytesOfEachDirection) {
  const support::ScriptedServer server({answer(200, std::string(300'000, 'a'))}, GetParam());
  Client client({.url = server.url(), .skip_verification = true}, {.name = "counted"});
  EXPECT_TRUE(base::run(client.send({.method = "PUT", .path = "/a", .body = std::string(100'000, 'b')})).ok());
  const auto count = [](const char* name) { return base::metrics::counter(name, "", {{"server", "counted"}}).Value(); };
  EXPECT_NEAR(count("worksync_link_sent_bytes_total"), 103'000, 2'500);
  EXPECT_NEAR(count("worksync_link_received_bytes_total"), 303'000, 2'500);
}

}  // namespace
}  // namespace kube
