#include "tests/e2e/harness/site.hpp"

namespace e2e {
namespace {

class PlainHub : public Site {
 protected:
  static Finished kubectl_with(const std::filesystem::path& kubeconfig, const Command& arguments) {
    Command command = servers_command({"kubectl", "hub", "--kubeconfig", kubeconfig});
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_to_end(command);
  }
};

TEST_F(PlainHub, AMemberMayUseItsOwnWorksAndNoOthers) {
  const auto kubeconfig = agent_kubeconfig(hub_link.port());
  put_work("mine", {config_map("settings")});

  EXPECT_THAT(kubectl_with(kubeconfig, {"get", "works", "-n", work_namespace}).output, testing::HasSubstr("mine"));
  EXPECT_THAT(kubectl_with(kubeconfig, {"get", "works", "-n", "karmada-es-other"}).log,
              testing::HasSubstr("Forbidden"));
  EXPECT_THAT(kubectl_with(kubeconfig, {"get", "secrets", "-n", work_namespace}).log, testing::HasSubstr("Forbidden"));
  EXPECT_EQ(kubectl_with(kubeconfig, {"delete", "work", "mine", "-n", work_namespace, "--wait=false"}).status, 0);
  EXPECT_THAT(writes(hub()), testing::ElementsAre(testing::Field(&Audited::verb, "delete")));
}

TEST_F(PlainHub, AMisspeltFieldOfAWorkIsRefused) {
  const Json work = merged(new_work("typo", {config_map("settings")}), setting({"spec", "suspendDispatch"}, true));
  const auto refused =
      kubectl_with(hub().admin_kubeconfig(), {"create", "-f", scratch.write("work.json", base::to_json(work))});
  EXPECT_THAT(refused.log, testing::HasSubstr("suspendDispatch"));
  EXPECT_FALSE(hub().has(work));
}

}  // namespace
}  // namespace e2e
