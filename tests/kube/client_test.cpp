#include "kube/client.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "kube/retry.hpp"
#include "tests/kube/conversation.hpp"
#include "tests/kube/gzipped.hpp"
#include "tests/support/turning.hpp"

namespace kube {
namespace {

using namespace std::chrono_literals;
using support::answer;
using support::Answer;
using support::then_hang_up;
using testing::ElementsAre;
using testing::HasSubstr;

class Requests : public OverHttp {};
INSTANTIATE_TEST_SUITE_P(, Requests, kBothProtocols);

TEST_P(Requests, SendsEachVerbWithItsBodyOverOneConnection) {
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

TEST_P(Requests, WaitsOutRetryAfterBeforeItTriesAgain) {
  Conversation talk({answer(429, "{}", "Retry-After: 1\r\n"), answer(200, "at last")});
  EXPECT_EQ(talk.get().body, "at last");
  const auto heard = talk.server.heard();
  ASSERT_EQ(heard.size(), 2U);
  EXPECT_GE(heard[1].at - heard[0].at, 1s);
}

TEST_P(Requests, ReadsRetryAfterAsSecondsOrByTheServersClockAndCapsIt) {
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

TEST_P(Requests, HandsAServerErrorToTheCallerWithoutRepeatingTheWrite) {
  for (const int code : {500, 502, 503, 504}) {
    Conversation talk({answer(code, R"({"message":"etcd is away"})"), answer(201, "{}")});
    const Reply reply = base::run(talk.client.post("/a", base::Object{}));
    EXPECT_EQ(reply.code, code);
    EXPECT_EQ(reply.problem(), "etcd is away");
    EXPECT_TRUE(talk.client.link_up());
  }
}

TEST_P(Requests, LargeBodiesArriveWholeInBothDirections) {
  std::string large;
  for (int i = 0; i < 1'000'000; ++i) large += std::to_string(i);
  Conversation talk({answer(200, large)});
  EXPECT_TRUE(base::run(talk.client.send({.method = "PUT", .path = "/a", .body = large})).body == large);
  EXPECT_TRUE(talk.server.heard().at(0).body == large);
}

TEST_P(Requests, AsksForGzipAndUnpacksIt) {
  std::string plain;
  for (int i = 0; i < 50'000; ++i) plain += std::to_string(i);
  Conversation talk({answer(200, gzipped(plain), kGzipEncoding)});
  EXPECT_TRUE(talk.get().body == plain);
  EXPECT_THAT(talk.server.heard().at(0).headers, HasSubstr("Accept-Encoding: gzip"));
}

TEST_P(Requests, AReplyThatUnpacksPast16MiBIsRefusedByName) {
  const Reply reply =
      Conversation({answer(200, gzipped(std::string(base::kMaxObjectBytes + 1, ' ')), kGzipEncoding)}).get();
  EXPECT_TRUE(reply.unanswered());
  EXPECT_THAT(reply.failure, HasSubstr("16 MiB"));
}

TEST_P(Requests, GivesUpOnAServerThatFallsSilent) {
  for (const Answer& stalled : {Answer{}, support::open_stream({"half"})}) {
    Conversation talk({stalled});
    const Reply reply = base::run(talk.client.send({.path = "/api", .timeout = 50ms}));
    EXPECT_TRUE(reply.unanswered());
    EXPECT_THAT(reply.failure, HasSubstr("timed out"));
  }
}

TEST_P(Requests, ReconnectsUnnoticedWhenAKeptConnectionWasClosed) {
  Conversation talk({then_hang_up(answer(200, "first")), answer(200, "second")});
  std::vector<bool> changes;
  talk.client.on_link_change([&](bool up) { changes.push_back(up); });
  EXPECT_EQ(talk.get().body, "first");
  EXPECT_EQ(talk.get().body, "second");
  EXPECT_THAT(talk.connections(), ElementsAre(0U, 1U));
  EXPECT_THAT(changes, testing::IsEmpty());
}

TEST_P(Requests, TellsOnceThatTheLinkIsDownAndOnceThatItIsBack) {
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

TEST_P(Requests, AFailedHeartbeatDropsEveryConnection) {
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

TEST_P(Requests, AnInterruptEndsAStreamAndLeavesTheLinkUp) {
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

TEST_P(Requests, WhatTheGateTurnsDownNeverReachesTheServer) {
  Conversation talk({answer(200, "read")});
  talk.client.set_gate([](const Request& request) { return request.method == "GET"; });
  EXPECT_TRUE(base::run(talk.client.remove("/a")).unanswered());
  EXPECT_EQ(talk.get().body, "read");
  EXPECT_EQ(talk.server.heard().size(), 1U);
}

TEST_P(Requests, APathWithALineBreakIsNeverSent) {
  Conversation talk({answer(200, "")});
  EXPECT_TRUE(base::run(talk.client.get("/a\r\nX-Extra:1")).unanswered());
  EXPECT_TRUE(talk.server.heard().empty());
}

TEST_P(Requests, GatewayErrorsAreAnOutageUnlessTheyMayBeOneAggregatedApis) {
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

TEST_P(Requests, ALoopWaitsAsLongAsTheFailedRequestAskedUntilATrySucceeds) {
  Conversation talk({answer(503, "", "Retry-After: 200\r\n")});
  Retry retry("testing", {.longest = 1s}, talk.client);
  retry.failed(talk.get().error());
  EXPECT_GT(retry.next_delay(), 100s);
  retry.succeeded();
  EXPECT_LE(retry.next_delay(), 1s);
}

TEST_P(Requests, OnlyAStreamThatHasNotBegunIsAllowedTheLongerSilence) {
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

TEST_P(Requests, KeepsTheWarningsOfManyHeaders) {
  std::string headers = "Warning: 299 - \"first\", 299 - \"second\"\r\n";
  for (int i = 0; i < 200; ++i) headers += fmt::format("Warning: 299 - \"{:0256}\"\r\n", i);
  const Reply reply = Conversation({answer(200, "{}", headers)}).get();
  ASSERT_EQ(reply.warnings.size(), 202U);
  EXPECT_EQ(reply.warnings[1], "second");
  EXPECT_EQ(reply.warnings.back(), fmt::format("{:0256}", 199));
}

TEST_P(Requests, RepeatsAWriteWhereA307Points) {
  const support::ScriptedServer other({answer(201, "made")}, GetParam());
  Conversation talk({answer(307, "", "Location: /moved/a?dryRun=All\r\n"),
                     answer(308, "", "Location: " + other.url() + "/b\r\n"), answer(200, "home")});
  EXPECT_EQ(base::run(talk.client.post("/a", base::Object{{"n", 1}})).body, "made");
  EXPECT_EQ(talk.server.heard().at(1).line, "POST /moved/a?dryRun=All");
  EXPECT_EQ(other.heard().at(0).line, "POST /b");
  EXPECT_EQ(other.heard().at(0).body, R"({"n":1})");
  EXPECT_EQ(talk.get().body, "home");
}

TEST_P(Requests, FollowsA302OnlyForAReadAndNoRedirectForEver) {
  const Answer found = answer(302, "", "Location: /login\r\n");
  EXPECT_EQ(Conversation({found, answer(200, "there")}).get().body, "there");
  EXPECT_EQ(base::run(Conversation({found, answer(200, "there")}).client.remove("/a")).code, 302);
  EXPECT_THAT(Conversation(std::vector(11, found)).get().failure, HasSubstr("more than 10"));
}

TEST_P(Requests, ABare404SaysThatAKindIsAbsentOnlyIfDiscoveryAgrees) {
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

TEST_P(Requests, APortalsPageIsNotTheSuccessOfADeletion) {
  for (const char* page : {"<html>Welcome</html>", "", R"({"status":"ok"})"}) {
    Conversation talk(std::vector(3, answer(200, page)));
    for (int i = 0; i < 3; ++i)
      EXPECT_TRUE(base::run(talk.client.remove("/api/v1/namespaces/shop")).unanswered()) << page;
    EXPECT_FALSE(talk.client.link_up());
  }
}

TEST_P(Requests, AWebhookThatRefusesWith503IsNoOutage) {
  Conversation talk(std::vector(4, answer(503, R"({"kind":"Status","message":"admission webhook denied"})")));
  for (int i = 0; i < 4; ++i) EXPECT_EQ(base::run(talk.client.post("/api/v1/namespaces", base::Object{})).code, 503);
  EXPECT_TRUE(talk.client.link_up());
}

}  // namespace
}  // namespace kube
