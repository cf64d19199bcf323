#include "plan/assembly.hpp"

#include <gmock/gmock.h>

#include "release/waves.hpp"
#include "tests/support/yaml.hpp"

namespace plan {
namespace {

using namespace std::chrono_literals;

TEST(Assembly, OrdersAnInstallationAsHelmDoesAndTakesTheLongestTrial) {
  const struct {
    const char *type, *name, *annotations;
  } objects[] = {{"batch/v1 Job", "after", "helm.sh/hook: post-install"},
                 {"v1 ConfigMap", "app", "worksync.io/rollback-after: 9m"},
                 {"v1 ServiceAccount", "hook-account", "helm.sh/hook: ' Pre-Install, pre-upgrade'"},
                 {"v1 Secret", "hook-secret", "helm.sh/hook: pre-install, helm.sh/hook-weight: heavy"},
                 {"batch/v1 Job", "job-a", "helm.sh/hook: pre-install"},
                 {"v1 Pod", "job-b", "helm.sh/hook: pre-install"},
                 {"batch/v1 Job", "light", "helm.sh/hook: pre-install, helm.sh/hook-weight: '-10'"},
                 {"v1 Namespace", "space", ""},
                 {"batch/v1 Job", "upgrade", "helm.sh/hook: pre-upgrade"}};
  release::List list{.name = "v1", .trial = 1min};
  for (const auto& each : objects) list.members.push_back({each.name, release::Digest::of(each.name)});
  Assembly assembly(list);
  for (std::size_t index = 0; index < std::size(objects); ++index) {
    const std::string_view type = objects[index].type;
    assembly.add(
        index,
        Revision::of(
            support::yaml(fmt::format(
                "workload: {{manifests: [{{apiVersion: {}, kind: {}, metadata: {{name: {}, annotations: {{{}}}}}}}]}}",
                type.substr(0, type.find(' ')), type.substr(type.find(' ')), objects[index].name,
                objects[index].annotations)),
            "space", nullptr));
  }
  const release::Rolling rolling = release::start(release::share(std::move(assembly).finish()), release::Nothing());
  std::map<int, std::string> waves;
  for (const auto& member : rolling.to->members) {
    if (!member.idle) waves[member.wave] += member.work + " ";
  }
  std::string order;
  for (const auto& [wave, works] : waves) order += works + "| ";
  EXPECT_EQ(order, "space | light | hook-account hook-secret | job-a | job-b | app | after | ");
  EXPECT_EQ(rolling.to->trial, 9min);
}

}  // namespace
}  // namespace plan
