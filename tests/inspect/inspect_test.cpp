#include <gmock/gmock.h>

#include "inspect/finding.hpp"
#include "inspect/rights.hpp"
#include "inspect/work_summary.hpp"
#include "status/work_status.hpp"

namespace inspect {
namespace {

TEST(WorkSummary, TheOutcomeAndCauseFollowTheWorkAndItsConditions) {
  const char* live = R"({"metadata": {"generation": 2}})";
  const char* deleted = R"({"metadata": {"generation": 2, "deletionTimestamp": "2026-01-01T00:00:00Z"}})";
  const auto applied = status::applied(false);
  const auto refused = status::not_applied({"no room"}, 1, false);
  const struct {
    const char* work;
    std::vector<status::Condition> conditions;
    int judged_generation;
    const char* outcome;
    const char* cause;
  } cases[] = {
      {live, {}, 2, "Pending", "^$"},
      {live, {applied}, 2, "Applied", "^$"},
      {live, {refused}, 1, "Pending", "^$"},
      {live, {refused}, 2, "Failed", "no room"},
      {live, {applied, status::deletion_held({"Secret a/b"})}, 2, "Held", "Secret a/b"},
      {R"({"spec": {"suspendDispatching": true}})", {applied}, 2, "Suspended", "^$"},
      {deleted, {applied, status::deletion_refused({"forbidden"})}, 2, "Deleting", "forbidden"},
      {deleted, {applied, status::deletion_held({"Secret a/b"})}, 2, "Held", "confirm-deletion"},
  };
  for (const auto& each : cases) {
    base::Json status;
    for (const auto& condition : each.conditions)
      status::put_work_condition(status, condition, each.judged_generation, "now");
    const base::Json summary = summarize_work(base::parse_json(each.work), status);
    EXPECT_EQ(base::text(summary, {"outcome"}), each.outcome);
    EXPECT_THAT(std::string(base::text(summary, {"cause"})), testing::ContainsRegex(each.cause));
  }
}

TEST(WorkSummary, HealthIsTheWorstOfItsObjects) {
  const auto health = [](std::initializer_list<const char*> verdicts) {
    base::Array entries;
    for (const char* verdict : verdicts) entries.emplace_back(base::Object{{"health", verdict}});
    return std::string(base::text(summarize_work({}, base::Object{{"manifestStatuses", entries}}), {"health"}));
  };
  EXPECT_EQ(health({}), "Unknown");
  EXPECT_EQ(health({"Healthy", "Healthy"}), "Healthy");
  EXPECT_EQ(health({"Healthy", "Unknown"}), "Unknown");
  EXPECT_EQ(health({"Unknown", "Unhealthy", "Healthy"}), "Unhealthy");
}

TEST(CertificateFinding, OnlyOneThatIsInvalidNowIsAProblem) {
  using Level = Finding::Level;
  const auto level = [](int life, int age) {
    const base::WallTime start(std::chrono::days(20'000));
    const kube::Certificate certificate{.not_before = start, .not_after = start + std::chrono::days(life)};
    return judge_certificate("hub", certificate, start + std::chrono::days(age), "renew").level;
  };
  EXPECT_EQ(level(365, -1), Level::problem);
  EXPECT_EQ(level(365, 300), Level::ok);
  EXPECT_EQ(level(365, 340), Level::warning);
  EXPECT_EQ(level(365, 366), Level::problem);
  EXPECT_EQ(level(10, 1), Level::ok);
  EXPECT_EQ(level(10, 9), Level::warning);
}

TEST(Rights, FollowTheSettings) {
  config::Settings settings;
  const auto asks_for = [&](std::string_view resource) {
    return std::ranges::count(hub_rights(settings), resource, &Right::resource) > 0;
  };
  EXPECT_TRUE(asks_for("secrets"));
  EXPECT_FALSE(asks_for("certificatesigningrequests"));
  settings.hub.report_credentials = settings.hub.report_impersonator = false;
  settings.controllers.cert_rotation = true;
  EXPECT_FALSE(asks_for("secrets"));
  EXPECT_TRUE(asks_for("certificatesigningrequests"));
}

}  // namespace
}  // namespace inspect
