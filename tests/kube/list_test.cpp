#include <fmt/format.h>
#include <gmock/gmock.h>

#include "kube/list.hpp"
#include "tests/kube/conversation.hpp"
#include "tests/kube/gzipped.hpp"
#include "tests/kube/pages.hpp"

namespace kube {
namespace {

using support::answer;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct Listing {
  explicit Listing(std::vector<support::Answer> script, Selection selection = {.path = "/api/v1/pods"}) {
    Conversation talk(std::move(script));
    reply = base::run(
        list(talk.client, std::move(selection), [this](const base::Json& item) { names.emplace_back(name_of(item)); }));
    heard = talk.server.heard();
  }

  Reply reply;
  std::vector<std::string> names;
  std::vector<support::ScriptedServer::Heard> heard;
};

class List : public OverHttp {};
INSTANTIATE_TEST_SUITE_P(, List, kBothProtocols);

TEST_P(List, FollowsEveryPageWithTheSameSelectors) {
  const Listing listing({answer(200, list_page({"a", "b"}, "7", "x+y")), answer(200, list_page({}, "7", "z")),
                         answer(200, gzipped(list_page({"c"}, "7")), kGzipEncoding)},
                        {.path = "/api/v1/pods", .labels = "a b", .fields = "c d"});
  EXPECT_TRUE(listing.reply.ok());
  EXPECT_EQ(listing.reply.body, "7");
  EXPECT_THAT(listing.names, ElementsAre("a", "b", "c"));
  ASSERT_EQ(listing.heard.size(), 3U);
  for (const auto& request : listing.heard) {
    EXPECT_THAT(request.line, AllOf(HasSubstr("GET /api/v1/pods?limit="), HasSubstr("&labelSelector=a%20b"),
                                    HasSubstr("&fieldSelector=c%20d")));
  }
  EXPECT_THAT(listing.heard[0].line, Not(HasSubstr("continue")));
  EXPECT_THAT(listing.heard[1].line, testing::ContainsRegex("&continue=x%2[Bb]y&"));
  EXPECT_THAT(listing.heard[2].line, HasSubstr("&continue=z&"));
}

TEST_P(List, FromTheCacheHasNoLimitSinceThatWouldSendTheServerToEtcd) {
  const Listing listing({answer(200, list_page({"a"}, "9"))}, {.path = "/api/v1/pods", .not_older_than = "7"});
  EXPECT_THAT(listing.names, ElementsAre("a"));
  EXPECT_THAT(listing.heard.at(0).line,
              AllOf(HasSubstr("?resourceVersionMatch=NotOlderThan&resourceVersion=7"), Not(HasSubstr("limit"))));
}

TEST_P(List, MayBeEmptyInEitherOfGosSpellings) {
  for (const char* body : {R"({"items":[]})", R"({"items":null})"})
    EXPECT_TRUE(Listing({answer(200, body)}).reply.ok()) << body;
}

TEST_P(List, NothingElsePassesForAnEmptyList) {
  for (const char* body :
       {"", "{}", "[]", "null", "<html>Sign in</html>", R"({"kind":"Status","status":"Success"})", R"({"items":{}})",
        R"({"items":"none"})", R"({"items":[)", R"({"items":[{"a":}]})", R"({"items":[]}}]{[)", R"({"items":["a"]})"}) {
    const Listing listing({answer(200, body)});
    EXPECT_FALSE(listing.reply.ok()) << body;
    EXPECT_THAT(listing.names, testing::IsEmpty()) << body;
  }
}

TEST_P(List, FailsAsAWholeWhenALaterPageDoes) {
  const auto first = answer(200, list_page({"a"}, "7", "next"));
  EXPECT_EQ(Listing({first, answer(410, "{}")}).reply.code, 410);
  EXPECT_EQ(Listing({first, answer(503, list_page({"b"}, "7"))}).reply.code, 503);
  std::vector script(6, support::then_hang_up(support::open_stream({list_page({"b"}, "7")})));
  script.front() = first;
  EXPECT_TRUE(Listing(script).reply.unanswered());
}

TEST_P(List, AsksForABrokenPageAgainInSmallerPartsThatGrowBack) {
  const Listing listing({answer(200, list_page({"a"}, "7", "p")), broken_page({"b", "c", "d", "e"}),
                         answer(200, list_page({"b", "c"}, "7", "q")),
                         answer(200, list_page({"d", "e", "f"}, "7", "r")), answer(200, list_page({}, "7"))},
                        {.path = "/pods", .page_size = 6});
  EXPECT_TRUE(listing.reply.ok());
  EXPECT_THAT(listing.names, ElementsAre("a", "b", "c", "d", "e", "f"));
  std::vector<std::string> asked;
  asked.reserve(listing.heard.size());
  for (const auto& each : listing.heard) asked.push_back(each.line.substr(each.line.find('=') + 1));
  EXPECT_THAT(asked, ElementsAre("6", "6&continue=p", "2&continue=p", "4&continue=q", "6&continue=r"));
}

TEST_P(List, GoesOnWhereAServerOffersToAfterItsTokenExpired) {
  const Listing listing(
      {answer(200, list_page({"a"}, "7", "p")), expired_token("q"), answer(200, list_page({"b"}, "90"))});
  EXPECT_EQ(listing.reply.body, "7");
  EXPECT_THAT(listing.names, ElementsAre("a", "b"));
}

TEST_P(List, StopsWhenAServerRepeatsAPage) {
  const auto page = answer(200, list_page({"a"}, "7", "same"));
  const Listing listing({page, page, answer(200, list_page({}, "7"))});
  EXPECT_FALSE(listing.reply.ok());
  EXPECT_EQ(listing.heard.size(), 2U);
}

TEST_P(List, OneItemNestedTooDeeplyHidesNoOther) {
  const std::string body =
      fmt::format(R"({{"items":[{{"metadata":{{"name":"deep"}},"x":{}{}}},{{"metadata":{{"name":"b"}}}}]}})",
                  std::string(5000, '['), std::string(5000, ']'));
  const Listing listing({answer(200, body)});
  EXPECT_TRUE(listing.reply.ok());
  EXPECT_THAT(listing.names, ElementsAre("deep", "b"));
}

}  // namespace
}  // namespace kube
