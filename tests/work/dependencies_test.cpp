#include "work/dependencies.hpp"

#include <map>

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "work/keys.hpp"

namespace work {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

base::Json asking(std::string_view key, std::string_view value) {
  base::Json manifest = kube::new_object("apps/v1", "Deployment", "shop", "web");
  kube::set_annotation(manifest, key, value);
  return manifest;
}

TEST(Dependencies, TakeTheManifestsNamespaceUnlessTheyNameOne) {
  const auto all = dependencies_of(asking(kDependsOn, " Job/migrate,\r\n Kiln.example.com/yard/a.b, ClusterRole/x:y,"));
  ASSERT_EQ(all.size(), 3);
  EXPECT_TRUE(all[0].refers_to({"batch", "Job", "shop", "migrate"}));
  EXPECT_FALSE(all[0].refers_to({"batch", "Job", "other", "migrate"}));
  EXPECT_TRUE(all[1].refers_to({"example.com", "Kiln", "yard", "a.b"}));
  EXPECT_FALSE(all[1].refers_to({"example.org", "Kiln", "yard", "a.b"}));
  EXPECT_TRUE(all[2].refers_to({"rbac.authorization.k8s.io", "ClusterRole", "", "x:y"}));
}

TEST(Dependencies, AMistypedOneIsQuoted) {
  for (const char* written : {"migrate", "job/migrate", "Job/", "/migrate", "Job//migrate", "Job/a/b/c", "Job/..",
                              "Job/a Job/b", "Job/a;Job/b", "batch/v1/Job", "Job.Batch/a", "Job/Shop/a"}) {
    EXPECT_THAT([&] { dependencies_of(asking(kDependsOn, written)); }, ThrowsMessage<base::Error>(HasSubstr(written)));
  }
  const std::string many = fmt::to_string(fmt::join(std::vector<std::string>(kMostDependencies + 1, "Job/a"), ","));
  EXPECT_THAT([&] { dependencies_of(asking(kDependsOn, many)); }, ThrowsMessage<base::Error>(HasSubstr("limit")));
}

TEST(RollbackAfter, IsADurationOfASecondOrMore) {
  EXPECT_EQ(rollback_after_of(asking(kRollbackAfter, "1m30s")), std::chrono::seconds(90));
  EXPECT_EQ(rollback_after_of(asking(kUrgent, "true")), std::nullopt);
  for (const char* written : {"soon", "300", "0", "-5m", "5ms", ""}) {
    EXPECT_THAT([&] { rollback_after_of(asking(kRollbackAfter, written)); },
                ThrowsMessage<base::Error>(HasSubstr(kRollbackAfter)))
        << written;
  }
}

TEST(Cycle, NamesItsMembersAndNotWhatOnlyWaitsForIt) {
  std::map<std::string, std::vector<std::string>> graph{
      {"a", {"x", "b"}}, {"b", {"c"}}, {"c", {"a"}}, {"outside", {"a"}}, {"self", {"self"}}};
  const WaitsFor waits_for = [&](const std::string& name) { return graph[name]; };
  EXPECT_THAT(cycle_through("a", waits_for), ElementsAre("a", "b", "c"));
  EXPECT_THAT(cycle_through("c", waits_for), ElementsAre("c", "a", "b"));
  EXPECT_THAT(cycle_through("self", waits_for), ElementsAre("self"));
  EXPECT_THAT(cycle_through("outside", waits_for), testing::IsEmpty());
}

}  // namespace
}  // namespace work
