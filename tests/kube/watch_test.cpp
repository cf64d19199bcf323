#include "kube/watch.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/kube/conversation.hpp"
#include "tests/kube/pages.hpp"
#include "tests/support/turning.hpp"

namespace kube {
namespace {

using base::Json;

using namespace std::chrono_literals;
using support::answer;
using support::open_stream;
using support::then_hang_up;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

std::string watch_event(std::string_view type, std::string_view name, std::string_view version) {
  return fmt::format(R"({{"type":"{}","object":{{"metadata":{{"name":"{}","resourceVersion":"{}"}}}}}}{})", type, name,
                     version, '\n');
}

auto watches_from(const std::string& version) {
  return AllOf(HasSubstr("watch=1"), HasSubstr("allowWatchBookmarks=true"), EndsWith("&resourceVersion=" + version));
}

class Watching : public OverHttp {
 protected:
  void start(std::vector<support::Answer> script) {
    watch_.reset();
    told_.clear();
    server_.emplace(std::move(script), GetParam());
    client_.emplace(Endpoint{.url = server_->url(), .skip_verification = true});
    watch_.emplace(*client_, Selection{.path = "/api/v1/pods"},
                   WatchHandlers{.list_started = [this] { told_.emplace_back("start"); },
                                 .changed = [this](Change change, const Json& object) { note(change, object); },
                                 .list_finished = [this] { told_.emplace_back("finish"); },
                                 .current = [this](bool current) { current_ = current; },
                                 .failed =
                                     [this](const Reply& reply) {
                                       told_.push_back(fmt::format("failed {}", reply.code));
                                       problem_ = reply.problem();
                                     }});
  }

  // Cuts every pause between tries short.
  bool hurry_until(std::string_view last) {
    return support::turn_until([&] {
      if (!told_.empty() && told_.back() == last) return true;
      client_->wake();
      return false;
    });
  }

  [[nodiscard]] std::string request(std::size_t index) const { return server_->heard().at(index).line; }

  std::vector<std::string> told_;
  std::string problem_;
  bool current_ = false;
  std::optional<support::ScriptedServer> server_;
  std::optional<Client> client_;
  std::optional<Watch> watch_;

 private:
  void note(Change change, const Json& object) {
    static constexpr std::array kChanges{"listed", "updated", "deleted"};
    told_.push_back(fmt::format("{} {}", kChanges.at(static_cast<std::size_t>(change)), name_of(object)));
  }
};

INSTANTIATE_TEST_SUITE_P(, Watching, kBothProtocols);

TEST_P(Watching, ListsAndThenFollowsFromTheListsVersion) {
  const std::string split_event = watch_event("MODIFIED", "a", "12");
  start({answer(200, list_page({"a"}, "10")), open_stream({watch_event("ADDED", "b", "11") + split_event.substr(0, 9),
                                                           split_event.substr(9), watch_event("DELETED", "b", "13")})});
  ASSERT_TRUE(hurry_until("deleted b"));
  EXPECT_THAT(told_, ElementsAre("start", "listed a", "finish", "updated b", "updated a", "deleted b"));
  EXPECT_THAT(request(1), watches_from("10"));
  EXPECT_TRUE(current_);
}

TEST_P(Watching, ResumesAfterACutFromTheLastBookmarkWithoutAList) {
  start({answer(200, list_page({}, "10")),
         then_hang_up(open_stream({watch_event("ADDED", "a", "11"), watch_event("BOOKMARK", "", "20"),
                                   watch_event("ADDED", "half", "21").substr(0, 40)})),
         answer(200, list_page({"unheeded"}, "25")), open_stream({watch_event("ADDED", "b", "21")})});
  ASSERT_TRUE(hurry_until("updated b"));
  EXPECT_THAT(told_, ElementsAre("start", "finish", "updated a", "failed 0", "updated b"));
  EXPECT_THAT(request(3), watches_from("20"));
  EXPECT_TRUE(current_);
}

TEST_P(Watching, IsNotCurrentFromACutUntilEventsFlowAgain) {
  start({answer(200, list_page({}, "10")), then_hang_up(open_stream({})), answer(200, list_page({}, "10"))});
  ASSERT_TRUE(support::turn_until([&] {
    client_->wake();
    return server_->heard().size() == 4;
  }));
  EXPECT_FALSE(current_);
}

TEST_P(Watching, ListsAgainWhenItsVersionHasExpired) {
  const std::string in_stream = R"({"type":"ERROR","object":{"kind":"Status","code":410}})";
  for (const auto& expired : {answer(410, "{}"), open_stream({in_stream + "\n"})}) {
    start({answer(200, list_page({"a"}, "10")), expired, answer(200, list_page({"b"}, "50")),
           open_stream({watch_event("ADDED", "c", "51")})});
    ASSERT_TRUE(hurry_until("updated c"));
    EXPECT_THAT(told_,
                ElementsAre("start", "listed a", "finish", "failed 410", "start", "listed b", "finish", "updated c"));
    EXPECT_THAT(request(3), watches_from("50"));
  }
}

TEST_P(Watching, ListsAgainWhenTheServerHasGoneBackInTime) {
  start({answer(200, list_page({}, "100")), then_hang_up(open_stream({})), answer(200, list_page({}, "9")),
         answer(200, list_page({"restored"}, "9")), open_stream({watch_event("ADDED", "a", "10")})});
  ASSERT_TRUE(hurry_until("updated a"));
  EXPECT_THAT(told_, ElementsAre("start", "finish", "failed 0", "start", "listed restored", "finish", "updated a"));
  EXPECT_THAT(request(4), watches_from("9"));
}

TEST_P(Watching, StepsOverAnUnreadableEventWithAList) {
  for (const char* garbage : {"<html>\n", "[]\n", "{\"type\":\"ADDED\"}\n", "{\"type\":\"ADDED\",\"object\":7}\n"}) {
    start({answer(200, list_page({}, "10")), open_stream({garbage}), answer(200, list_page({"a"}, "11")),
           open_stream({watch_event("ADDED", "b", "12")})});
    ASSERT_TRUE(hurry_until("updated b")) << garbage;
    EXPECT_THAT(told_, ElementsAre("start", "finish", "failed 0", "start", "listed a", "finish", "updated b"))
        << garbage;
  }
}

TEST_P(Watching, StepsOverAnEventPast16MiBWithAListAndNamesTheLimit) {
  start({answer(200, list_page({}, "10")),
         open_stream({watch_event("ADDED", std::string(base::kMaxObjectBytes + 100'000, 'x'), "11")}),
         answer(200, list_page({"a"}, "12")), open_stream({watch_event("ADDED", "b", "13")})});
  ASSERT_TRUE(hurry_until("updated b"));
  EXPECT_THAT(problem_, HasSubstr("16 MiB"));
  EXPECT_THAT(request(3), watches_from("12"));
}

TEST_P(Watching, NeverCallsAListFinishedThatBrokeOff) {
  start({answer(200, list_page({"a"}, "10", "next")), answer(500, R"({"kind":"Status"})"), answer(200, "<html>"),
         answer(200, list_page({"b"}, "11"))});
  ASSERT_TRUE(hurry_until("finish"));
  EXPECT_THAT(told_,
              ElementsAre("start", "listed a", "failed 500", "start", "failed 0", "start", "listed b", "finish"));
  EXPECT_THAT(request(2), testing::Not(HasSubstr("continue")));
}

TEST_P(Watching, GoesOnWithAListAfterACutAndAnOutage) {
  start({answer(200, list_page({"a"}, "10", "next")), broken_page({"b", "c"}), answer(503, "no upstream"),
         answer(200, list_page({"b"}, "10", "last")), answer(200, list_page({"c", "d"}, "10"))});
  ASSERT_TRUE(hurry_until("finish"));
  EXPECT_THAT(told_,
              ElementsAre("start", "listed a", "listed b", "listed c", "failed 0", "failed 503", "listed d", "finish"));
  EXPECT_THAT(request(3), EndsWith("?limit=1&continue=next"));
  EXPECT_THAT(request(4), EndsWith("?limit=2&continue=last"));
}

TEST_P(Watching, BeginsAgainWithASmallerPageWhenTheFirstBreaks) {
  start({broken_page({"a", "b", "c", "gone"}), answer(200, list_page({"a"}, "11"))});
  ASSERT_TRUE(hurry_until("finish"));
  EXPECT_THAT(told_, ElementsAre("start", "listed a", "listed b", "listed c", "listed gone", "failed 0", "start",
                                 "listed a", "finish"));
  EXPECT_THAT(request(1), EndsWith("?limit=2"));
}

TEST_P(Watching, FetchesTheRestOfAnExpiredListButFinishesOnlyAConsistentOne) {
  start({answer(200, list_page({"a"}, "10", "next")), expired_token("offer"), answer(200, list_page({"b"}, "50")),
         answer(200, list_page({"b"}, "51")), open_stream({watch_event("ADDED", "c", "52")})});
  ASSERT_TRUE(hurry_until("updated c"));
  EXPECT_THAT(told_,
              ElementsAre("start", "listed a", "listed b", "failed 410", "start", "listed b", "finish", "updated c"));
  EXPECT_THAT(request(2), EndsWith("&continue=offer"));
  EXPECT_THAT(request(4), watches_from("51"));
}

TEST_P(Watching, WaitsOutRetryAfter) {
  start({answer(429, "{}", "Retry-After: 1\r\n")});
  ASSERT_TRUE(support::turn_until([&] { return server_->heard().size() == 2; }));
  const auto heard = server_->heard();
  EXPECT_GE(heard[1].at - heard[0].at, 1s);
}

TEST_P(Watching, StartsOverOnRequestWithoutAFailure) {
  start({answer(200, list_page({}, "10")), open_stream({watch_event("ADDED", "a", "11")}),
         answer(200, list_page({"a"}, "11"))});
  ASSERT_TRUE(hurry_until("updated a"));
  watch_->relist();
  ASSERT_TRUE(hurry_until("finish"));
  EXPECT_THAT(told_, ElementsAre("start", "finish", "updated a", "start", "listed a", "finish"));
}

TEST_P(Watching, CallsNoHandlerOnceDestroyedEvenByAHandler) {
  server_.emplace(std::vector{answer(200, list_page({"a", "b"}, "10"))}, GetParam());
  client_.emplace(Endpoint{.url = server_->url(), .skip_verification = true});
  watch_.emplace(*client_, Selection{.path = "/api/v1/pods"},
                 WatchHandlers{.changed =
                                   [this](Change, const Json& object) {
                                     told_.emplace_back(name_of(object));
                                     watch_.reset();
                                   },
                               .list_finished = [this] { told_.emplace_back("finish"); }});
  ASSERT_TRUE(support::turn_until([&] { return !watch_; }));
  base::run(base::sleep(20ms));
  EXPECT_THAT(told_, ElementsAre("a"));
  EXPECT_EQ(server_->heard().size(), 1U);
}

TEST_P(Watching, ListsAgainWhenTheServersHistoryIsInDoubt) {
  start({answer(200, list_page({}, "10")), open_stream({watch_event("ADDED", "a", "11")}),
         answer(200, list_page({"b"}, "30"))});
  ASSERT_TRUE(hurry_until("updated a"));
  client_->doubt_history();
  ASSERT_TRUE(hurry_until("finish"));
  EXPECT_THAT(told_, ElementsAre("start", "finish", "updated a", "start", "listed b", "finish"));
}

}  // namespace
}  // namespace kube
