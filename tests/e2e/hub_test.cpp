#include "base/files.hpp"
#include "kube/kubeconfig_source.hpp"
#include "tests/e2e/harness/site.hpp"
#include "tests/support/variable.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

class PlainHub : public Site {
 protected:
  static Finished kubectl_with(const std::filesystem::path& kubeconfig, const Command& arguments) {
    Command command = servers_command({"kubectl", "hub", "--kubeconfig", kubeconfig});
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_to_end(command);
  }

  // Why the hub refuses to create the object for that user; empty if it would not.
  std::string refusal(const std::string& user, const Json& object) {
    return kubectl_with(hub().admin_kubeconfig(), {"create", "--as", user, "--dry-run=server", "--validate=false", "-f",
                                                   scratch.write("object.json", base::to_json(object))})
        .log;
  }

  Finished add_member(const std::string& name, const std::filesystem::path& file, const std::filesystem::path& admin) {
    return run_hub_script("add-member", {name, file}, admin);
  }

  // The administrator's kubeconfig, with more in its cluster entry.
  std::filesystem::path admin_with(const Json& more) {
    Json config = base::parse_json(base::read_file(hub().admin_kubeconfig()));
    Json& entry = config.at("clusters").at(0).at("cluster");
    entry = merged(entry, more);
    return scratch.write("admin.kubeconfig", base::to_json(config));
  }

  static Json site_named(std::string_view name) {
    return kube::new_object(work::kClusterApiVersion, "Cluster", "", name);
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

TEST_F(PlainHub, ASiteWritesOnlyItsOwnObjectsAndCannotChooseWhatPoliciesSelectBy) {
  const auto lease = [](std::string_view space, std::string_view name) {
    return kube::new_object("coordination.k8s.io/v1", "Lease", space, name);
  };
  const auto secret = [](std::string_view name) { return kube::new_object("v1", "Secret", "karmada-cluster", name); };
  const auto event = [](std::string_view space) {
    return merged(kube::new_object("v1", "Event", space, "note"), setting({"involvedObject", "namespace"}, space));
  };
  const Json own = site_named(cluster);
  const std::vector<Json> allowed{own, lease("karmada-cluster", cluster), secret(cluster + "-impersonator"),
                                  event(work_namespace)};
  const std::vector<Json> refused{
      site_named("other"),
      merged(own, setting({"metadata", "labels", "tier"}, "head-office")),
      merged(own, setting({"spec", "region"}, "head-office")),
      merged(own, setting({"spec", "taints"}, base::Array())),
      lease("karmada-cluster", "other"),
      lease("karmada-system", "karmada-agent-other"),
      lease("kube-system", cluster),
      secret("other"),
      merged(merged(secret(cluster), setting({"type"}, "kubernetes.io/service-account-token")),
             setting({"metadata", "annotations", "kubernetes.io/service-account.name"}, "default")),
      event("default"),
      merged(new_work("forged", {}), setting({"metadata", "labels", "worksync.io/published-set"}, "shop"))};
  for (const std::string& user :
       {"system:karmada:agent:" + cluster, "system:serviceaccount:" + work_namespace + ":agent"}) {
    eventually("the policy is in force", [&] { return !refusal(user, site_named("other")).empty(); });
    for (const Json& each : allowed)
      EXPECT_THAT(refusal(user, each), testing::Not(testing::HasSubstr("Error"))) << each;
    for (const Json& each : refused) EXPECT_THAT(refusal(user, each), testing::HasSubstr("sites.worksync.io")) << each;
  }
}

TEST_F(PlainHub, ASiteCannotShedOrChangeTheLabelsAndTaintsThatItWasGiven) {
  const Json given = hub().create(merged(site_named(cluster), setting({"metadata", "labels", "tier"}, "shop")));
  const auto kubeconfig = agent_kubeconfig(hub_link.port());
  EXPECT_NE(kubectl_with(kubeconfig, {"delete", "cluster", cluster, "--wait=false"}).status, 0);
  const Json wanted = merged(merged(given, setting({"metadata", "labels", "tier"}, "head-office")),
                             setting({"spec", "region"}, "north"));
  const auto file = scratch.write("cluster.json", base::to_json(wanted));
  EXPECT_NE(kubectl_with(kubeconfig, {"replace", "-f", file}).status, 0);
  EXPECT_EQ(kubectl_with(kubeconfig, {"replace", "--subresource=status", "-f", file}).status, 0);
  EXPECT_EQ(base::text(hub().get(given), {"metadata", "labels", "tier"}), "shop");
  EXPECT_EQ(base::text(hub().get(given), {"spec", "region"}), "");
}

TEST_F(PlainHub, ASiteMayClaimItsClusterOnceAndChangeNothingElse) {
  const Json given = hub().create(merged(site_named(cluster), base::parse_json(R"({"spec": {"region": "north"},
      "metadata": {"labels": {"tier": "shop"}, "annotations": {"worksync.io/former-id": "old"}}})")));
  const auto kubeconfig = agent_kubeconfig(hub_link.port());
  const auto update = [&](std::string_view change) {
    const Json wanted = merged(hub().get(given), base::parse_json(change));
    return kubectl_with(kubeconfig, {"replace", "-f", scratch.write("cluster.json", base::to_json(wanted))}).log;
  };
  for (const char* change :
       {R"({"spec": {"apiEndpoint": "https://shop.invalid"}})", R"({"spec": {"id": "old"}})", R"({"spec": {"id": 7}})",
        R"({"spec": {"id": "new", "region": "south"}})", R"({"spec": {"id": "new", "region": null}})",
        R"({"spec": {"id": "new", "taints": []}})", R"({"spec": {"id": "new"}, "other": 1})",
        R"({"spec": {"id": "new"}, "metadata": {"labels": {"tier": "office"}}})",
        R"({"spec": {"id": "new"}, "metadata": {"labels": null}})",
        R"({"spec": {"id": "new"}, "metadata": {"annotations": null}})",
        R"({"spec": {"id": "new"}, "metadata": {"finalizers": ["shop.invalid/stay"]}})"})
    EXPECT_THAT(update(change), testing::HasSubstr("sites.worksync.io")) << change;
  EXPECT_EQ(update(R"({"spec": {"id": "new", "syncMode": "Pull"}})"), "");
  for (const char* change : {R"({"spec": {"id": "next"}})", R"({"spec": {"id": null}})"})
    EXPECT_THAT(update(change), testing::HasSubstr("sites.worksync.io")) << change;
}

TEST_F(PlainHub, ASiteThatNamesItsRegionIsRegisteredWithoutIt) {
  eventually("the policy is in force",
             [&] { return !refusal("system:karmada:agent:" + cluster, site_named("other")).empty(); });
  EXPECT_TRUE(start_agent({"--cluster-region=north"}).logged("edit it on the hub"));
  deliver("settings", {config_map("settings")});
  EXPECT_EQ(base::text(hub().get(site_named(cluster)), {"spec", "region"}), "");
}

TEST_F(PlainHub, AddMemberOverwritesNoFileAndPassesOnNothingOfTheAdministrators) {
  start_controllers(hub(), "serviceaccount-token");
  const std::string name = cluster + "-new";
  const auto admin =
      admin_with(base::parse_json(R"({"extensions": [{"name": "a", "extension": {"key": "hunter2"}}]})"));
  const std::string before = base::read_file(admin);
  const auto link = scratch.path() / "link";
  create_symlink(scratch.path() / "nowhere", link);
  for (const auto& taken : {admin, link}) EXPECT_THAT(add_member(name, taken, admin).log, testing::HasSubstr("exists"));
  EXPECT_EQ(base::read_file(admin), before);
  EXPECT_FALSE(hub().has(namespace_object("karmada-es-" + name)));

  const auto file = scratch.path() / "site.kubeconfig";
  for (int run = 0; run < 2; ++run) EXPECT_EQ(add_member(name, file, admin).status, 0);
  EXPECT_THAT(base::read_file(file), testing::Not(testing::HasSubstr("hunter2")));
  EXPECT_EQ(std::filesystem::status(file).permissions(),
            std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  EXPECT_EQ(kubectl_with(file, {"get", "works", "-n", "karmada-es-" + name}).status, 0);
}

TEST_F(PlainHub, AddMemberLeavesOutTheProxysPassword) {
  start_controllers(hub(), "serviceaccount-token");
  const auto admin = admin_with(setting({"proxy-url"}, "http://admin:hunter2@127.0.0.1:1"));
  // No proxy runs, so this kubectl uses that kubeconfig only when it is asked to print it.
  const auto direct =
      scratch.write("direct.sh", fmt::format(R"(kubectl() {{ if [[ $1 == config ]]; then command kubectl "$@"; else
                                  KUBECONFIG='{}' command kubectl "$@"; fi; }})",
                                             hub().admin_kubeconfig().string()));
  const support::Variable startup("BASH_ENV", direct);
  const auto file = scratch.path() / "site.kubeconfig";
  const Finished added = add_member(cluster + "-new", file, admin);
  ASSERT_EQ(added.status, 0) << added.log;
  EXPECT_EQ(kube::read_access({.files = {file}}).cluster.proxy_url, "http://127.0.0.1:1");
  EXPECT_THAT(base::read_file(file) + added.output + added.log, testing::Not(testing::HasSubstr("hunter2")));
}

TEST_F(PlainHub, AddMemberRefusesWhatWouldExposeASite) {
  const auto file = scratch.path() / "site.kubeconfig";
  EXPECT_THAT(add_member(cluster + "-impersonator", file, hub().admin_kubeconfig()).log,
              testing::HasSubstr("could read"));
  const auto careless =
      admin_with(base::parse_json(R"({"insecure-skip-tls-verify": true, "certificate-authority-data": null})"));
  EXPECT_THAT(add_member(cluster, file, careless).log, testing::HasSubstr("skips TLS verification"));
  EXPECT_FALSE(exists(file));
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
