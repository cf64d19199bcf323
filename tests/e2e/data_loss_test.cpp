// What a deletion would take along: the contents of a Namespace or a CRD, and the data of a claim.
#include "tests/e2e/harness/releases.hpp"
#include "tests/support/yaml.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

class DataLoss : public Releases {
 protected:
  [[nodiscard]] Json inside(std::string_view kind, std::string_view name) const {
    return kube::new_object("v1", kind, kube::name_of(space), name);
  }
  [[nodiscard]] Json claim(std::string_view name) const {
    return merged(kube::new_object("v1", "PersistentVolumeClaim", ns, name),
                  support::yaml("spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"));
  }
  static bool is_intact(const Json& object) {
    return member().has(object) && !kube::is_terminating(member().get(object));
  }

  const Json space = namespace_object(ns + "-shop");
};

TEST_F(DataLoss, ANamespaceWithTheSitesOwnObjectIsLetGoAndAdoptedWhenItComesBack) {
  Agent& agent = start_agent();
  const Json work = deliver("space", {space});
  member().create(inside("Secret", "theirs"));
  agent.stop();
  hub().remove(work);
  EXPECT_THAT(run_command({"diff"}).output, testing::AllOf(HasSubstr("# release Namespace"), HasSubstr("/theirs")));
  Agent& again = start_agent();
  withdraw(work);
  EXPECT_TRUE(is_intact(space));
  EXPECT_EQ(kube::label(member().get(space), work::kManaged), "");
  eventually("it is an orphan", [&] { return again.metric("worksync_orphans") == 1; });

  deliver("back", {space});
  EXPECT_EQ(kube::annotation(member().get(space), work::kOrphanedFrom), "");
  eventually("it is an orphan no more", [&] { return again.metric("worksync_orphans") == 0; });
}

TEST_F(DataLoss, ANamespaceIsLetGoForAnotherWorksObjectAndForWhatWasPreserved) {
  start_agent();
  const Json other = deliver("other", {space, inside("ConfigMap", "theirs")});
  await_applied(revise(other, {inside("ConfigMap", "theirs")}));
  EXPECT_TRUE(is_intact(space));
  withdraw(deliver("space", {space}));
  EXPECT_TRUE(is_intact(space));

  const Json work = deliver("space", {space});
  withdraw(await_applied(hub().patch(other, setting({"spec", "preserveResourcesOnDeletion"}, true))));
  withdraw(work);
  EXPECT_TRUE(is_intact(space));
}

TEST_F(DataLoss, ANamespaceGoesAfterAnotherWorksHeldDeletionAndDespiteWhatKubernetesPutsInIt) {
  start_agent();
  const Json work = deliver("space", {space});
  const Json other = deliver("other", {inside("ConfigMap", "going")});
  const Json account = member().create(inside("ServiceAccount", "default"));
  member().create(inside("ConfigMap", "kube-root-ca.crt"));
  member().create(kube::new_object("coordination.k8s.io/v1", "Lease", kube::name_of(space), "leader"));
  const base::Object owner{
      {"apiVersion", "v1"}, {"kind", "ServiceAccount"}, {"name", "default"}, {"uid", kube::uid_of(account)}};
  member().create(merged(inside("Secret", "owned"), setting({"metadata", "ownerReferences"}, base::Array(1, owner))));
  run_command({"pause", "other"});
  hub().remove(other);
  hub().remove(work);
  eventually("it waits",
             [&] { return condition_message(hub().get(work), "Deleted").find("Work other") != std::string::npos; });
  run_command({"resume"});
  eventually("it goes", [&] { return !is_intact(space); });
}

TEST_F(DataLoss, ACrdGoesOnlyOnceTheSiteHasNoObjectOfIt) {
  const std::string group = ns + ".example.com";
  member().define(group, "Kiln");
  const Json definition =
      member().get(kube::new_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "kilns." + group));
  const Json theirs = member().create(kube::new_object(group + "/v1", "Kiln", ns, "theirs"));
  start_agent();
  withdraw(deliver("crd", {overwriting(definition)}));
  EXPECT_TRUE(is_intact(definition) && is_intact(theirs));
  member().remove(theirs);
  withdraw(deliver("crd", {definition}));
  EXPECT_FALSE(is_intact(definition));
}

TEST_F(DataLoss, ABoundClaimStaysAndIsListedAsAnOrphan) {
  Agent& agent = start_agent();
  const Json scratch_space = annotated(claim("scratch"), work::kKeep, "false");
  const Json work = deliver("app", {claim("ledger"), claim("unbound"), scratch_space});
  for (const char* name : {"ledger", "scratch"}) member().patch_status(claim(name), setting({"phase"}, "Bound"));
  withdraw(work);
  EXPECT_FALSE(is_intact(claim("unbound")) || is_intact(claim("scratch")));
  stays("it stays", [&] { return is_intact(claim("ledger")); }, 2500ms);
  EXPECT_EQ(agent.metric("worksync_orphans"), 1);
  EXPECT_THAT(run_command({"status"}).output, HasSubstr(ns + "/ledger"));
}

TEST_F(DataLoss, AMistypedKeyIsRefusedAndItsObjectIsNotDeleted) {
  start_agent();
  const Json work = deliver("app", {config_map("till")});
  EXPECT_THAT(await_refusal(revise(work, {annotated(config_map("till"), "worksync.io/kep", "true")})),
              HasSubstr("the nearest is worksync.io/keep"));
  withdraw(work);
  EXPECT_EQ(live_value("till"), "wanted");
}

TEST_F(DataLoss, AJobThatWentWhileNoAgentRanIsNotRunAgainUntilItsManifestChanges) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {job("migrate"), config_map("till")});
  agent.kill();
  finish(job("migrate"));
  base::run(
      member().client().remove(member().path_of(job("migrate")), base::Object{{"propagationPolicy", "Background"}}))
      .require_ok();
  revise(work, {job("migrate"), config_map("till", "next")});
  start_agent({"--state-directory", scratch.path() / "another-node"});
  EXPECT_THAT(condition_message(await_applied(work), "Ready"), HasSubstr("no agent was watching"));
  stays("it is not run", [&] { return !member().has(job("migrate")); });
  revise(work, {job("migrate", "migrate:2")});
  await_image(job("migrate"), "migrate:2");
}

}  // namespace
}  // namespace e2e
