#include "tests/e2e/harness/site.hpp"
#include "tests/support/yaml.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using support::yaml;
using testing::HasSubstr;

class Scope : public Site {
 protected:
  void SetUp() override { member().create(namespace_object(other)); }

  void confine(std::string_view kinds = "") {
    base::ensure(settings, {"scope"}) = yaml(fmt::format("{{namespaces: [{}], clusterKinds: [{}]}}", ns, kinds));
  }
  [[nodiscard]] Json outside(std::string_view name) const {
    return merged(config_map(name), setting({"metadata", "namespace"}, other));
  }

  const std::string other = ns + "-other";
};

TEST_F(Scope, WhatIsOutsideIsNotEvenReadAndTheRestOfItsWorkIsApplied) {
  confine("Namespace");
  Agent& agent = start_agent();
  const Json role = kube::new_object("rbac.authorization.k8s.io/v1", "ClusterRole", ns, "secret-" + ns);
  const Json work = put_work("mixed", {config_map("inside"), outside("secret-map"), role, namespace_object(other),
                                       annotated(outside("secret-spy"), work::kUpdateStrategy, "ReadOnly")});
  const Json waiter =
      put_work("waiter", {annotated(config_map("waiter"), work::kDependsOn, "ConfigMap/" + other + "/secret-need")});
  EXPECT_THAT(await_refusal(work),
              testing::AllOf(HasSubstr("(1/5)"), HasSubstr("ClusterRole.rbac.authorization.k8s.io")));
  EXPECT_THAT(await_refusal(waiter), HasSubstr("scope.namespaces"));
  for (const Json& each : {work, waiter}) EXPECT_EQ(condition_reason(hub().get(each), "Applied"), "OutOfScope");
  EXPECT_EQ(live_value("inside"), "wanted");
  eventually("they are counted", [&] { return agent.metric("worksync_works_out_of_scope") == 2; });
  EXPECT_THAT(run_command({"diff", "secret-map"}).output, HasSubstr("# fail ConfigMap " + other));
  withdraw(work);
  for (const Audited& request : requests(member()))
    EXPECT_FALSE(request.name.starts_with("secret-") || request.name == other) << request;
}

TEST_F(Scope, NarrowingItDeletesNothingNotEvenThroughACrd) {
  const Json definition = yaml(fmt::format(R"({{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
      metadata: {{name: kilns.{0}.example.com}}, spec: {{group: {0}.example.com, scope: Namespaced,
      names: {{kind: Kiln, plural: kilns}}, versions: [{{name: v1, served: true, storage: true,
      schema: {{openAPIV3Schema: {{type: object}}}}}}]}}}})",
                                           ns));
  Agent& before = start_agent();
  const Json work = deliver("app", {config_map("inside"), outside("pruned"), outside("listed"), definition});
  before.stop();
  confine("CustomResourceDefinition.apiextensions.k8s.io");
  start_agent();
  await_applied(revise(work, {config_map("inside"), definition}));
  withdraw(work);
  EXPECT_EQ(live_value("inside"), "");
  EXPECT_TRUE(member().has(outside("pruned")) && member().has(outside("listed")) && member().has(definition));
}

TEST_F(Scope, TheExampleWithRolesIsEnoughToDeliverRepairAndPause) {
  member().kubectl({"apply", "--filename", WORKSYNC_SOURCE_DIR "/deploy/scoped-rbac.yaml"});
  member().remove(kube::new_object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "", "worksync"));
  const auto kubeconfig =
      scratch.write("scoped.kubeconfig",
                    fmt::format("current-context: c\ncontexts: [{{name: c, context: {{cluster: c, user: c}}}}]\n"
                                "clusters: [{{name: c, cluster: {{server: '{}', certificate-authority: '{}'}}}}]\n"
                                "users: [{{name: c, user: {{token: {}}}}}]",
                                member().url(), (servers_folder() / "ca.crt").string(),
                                member().kubectl({"create", "token", "worksync", "-n", "worksync"})));
  base::ensure(settings, {"cluster", "kubeconfig"}) = kubeconfig.string();
  base::ensure(settings, {"scope"}) = yaml("{namespaces: [shop]}");
  base::ensure(settings, {"status", "resourceModeling"}) = false;
  base::ensure(settings, {"leaderElection", "enabled"}) = true;
  const Agent& agent = start_agent();
  const Json manifest = merged(config_map(ns), setting({"metadata", "namespace"}, "shop"));
  const Json work = deliver("app", {manifest});
  member().remove(manifest);
  eventually("it is put back by watch", [&] { return member().has(manifest); }, 5s);
  const Finished check = run_command({"check"});
  EXPECT_EQ(check.status, 0);
  EXPECT_THAT(check.output, testing::Not(HasSubstr("may not")));
  EXPECT_EQ(run_command({"pause"}).status, 0);
  await_hold(work, "PausedLocally");
  EXPECT_FALSE(agent.logged("forbidden"));
}

}  // namespace
}  // namespace e2e
