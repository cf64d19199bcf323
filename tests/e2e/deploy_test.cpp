#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/e2e/harness/site.hpp"

namespace e2e {
namespace {

const std::string kDeployFolder = WORKSYNC_SOURCE_DIR "/deploy";

// Stands in for a kubelet. In a mount namespace of its own, each folder of $1 appears at the pod's path.
constexpr const char* kEnterPod = R"sh(
  set -e
  pod=$1
  shift
  for path in /etc /var/lib /run; do mount --bind "$pod$path" "$path"; done
  exec setpriv --no-new-privs --bounding-set=-all "$@"
)sh";

class Deploy : public Site {
 protected:
  // Lays out the container's volumes as the DaemonSet mounts them.
  void mount_volumes(const Json& pod, const Json& container) {
    for (const Json& mount : base::items(container, {"volumeMounts"})) {
      const auto folder = std::filesystem::path("pod") / base::text(mount, {"mountPath"}).substr(1);
      create_directories(scratch.path() / folder);
      for (const Json& volume : base::items(pod, {"volumes"})) {
        if (base::text(volume, {"name"}) != base::text(mount, {"name"})) continue;
        for (const auto& [file, text] : files_of(volume)) scratch.write(folder / file, text);
      }
    }
    const std::filesystem::path account = "pod/run/secrets/kubernetes.io/serviceaccount";
    scratch.write(account / "ca.crt", base::read_file(servers_folder() / "ca.crt"));
    scratch.write(
        account / "token",
        member().kubectl({"create", "token", std::string(base::text(pod, {"serviceAccountName"})), "-n", "worksync"}));
  }

  static std::map<std::string, std::string> files_of(const Json& volume) {
    const auto secret = base::text(volume, {"secret", "secretName"});
    const auto name = secret.empty() ? base::text(volume, {"configMap", "name"}) : secret;
    if (name.empty()) return {};
    const Json wanted = kube::new_object("v1", secret.empty() ? "ConfigMap" : "Secret", "worksync", name);
    if (base::flag(volume, {"secret", "optional"}) && !member().has(wanted)) return {};
    const Json source = member().get(wanted);
    std::map<std::string, std::string> files;
    for (const auto& [file, value] : base::fields(source, {"data"})) {
      files[file] = secret.empty() ? std::string(base::text(value)) : base::from_base64(base::text(value)).value();
    }
    return files;
  }
};

TEST_F(Deploy, TheDaemonSetsAgentDeliversAWorkWithItsConfigMapAndServiceAccount) {
  member().kubectl({"apply", "--warnings-as-errors", "--kustomize", kDeployFolder});
  member().remove(kube::new_object("v1", "Secret", "worksync", "karmada-kubeconfig"));
  member().kubectl({"create", "secret", "generic", "karmada-kubeconfig", "-n", "worksync",
                    "--from-file=karmada-kubeconfig=" + agent_kubeconfig(hub_link.port()).string()});
  const Json pod = base::at(member().get(kube::new_object("apps/v1", "DaemonSet", "worksync", "worksync")),
                            {"spec", "template", "spec"});
  const Json& container = base::items(pod, {"containers"}).at(0);
  mount_volumes(pod, container);

  Command command{"unshare", "--map-root-user", "--mount"};
  if (run_to_end({command[0], command[1], command[2], "true"}).status != 0) GTEST_SKIP() << "user namespaces are off";
  command.insert(
      command.end(),
      {"sh", "-c", kEnterPod, "sh", scratch.path() / "pod", "env", "-i", "KUBERNETES_SERVICE_HOST=127.0.0.1",
       fmt::format("KUBERNETES_SERVICE_PORT={}", member().port()), worksync_binary(), "--cluster-name=" + cluster});
  for (const Json& word : base::items(container, {"command"})) {
    if (base::text(word).starts_with("--")) command.emplace_back(base::text(word));
  }
  Agent& agent = launch(command);
  await_ready(agent);

  deliver("settings", {config_map("settings")});
  EXPECT_EQ(live_value("settings"), "wanted");
  EXPECT_TRUE(agent.leads());
  EXPECT_FALSE(is_empty(scratch.path() / "pod/var/lib/worksync/state"));
}

TEST_F(Deploy, AnAgentThatWasAllowedACoreDumpGivesThatUp) {
  Agent& agent = launch({"sh", "-c", R"sh(ulimit -c "$(ulimit -H -c)" && exec "$@")sh", "sh", worksync_binary(),
                         "--config", config_file()});
  await_ready(agent);
  EXPECT_THAT(base::read_file(fmt::format("/proc/{}/limits", agent.id())),
              testing::ContainsRegex("Max core file size +0 +0 "));
}

TEST_F(Deploy, EveryMetricThatAnAlertNamesIsServedFromTheStart) {
  const std::string served = start_agent().metrics();
  const std::string rules = base::read_file(kDeployFolder + "/monitoring/alerts.yaml");
  const auto expect_served = [&](const std::string& series) {
    EXPECT_NE(served.find("\n" + series + " "), std::string::npos) << series;
  };
  int named = 0;
  for (std::size_t at = 0; (at = rules.find("worksync_", at + 1)) != std::string::npos; ++named) {
    const std::string series = rules.substr(at, rules.find_first_of(" )[", at) - at);
    // A selector such as {state=~"a|b"} names a series for each word.
    const auto choice = series.find("=~\"");
    if (choice == std::string::npos) {
      expect_served(series);
      continue;
    }
    for (const auto& word : base::split(series.substr(choice + 3, series.size() - choice - 5), '|'))
      expect_served(fmt::format("{}=\"{}\"}}", series.substr(0, choice), word));
  }
  EXPECT_GT(named, 0);
}

}  // namespace
}  // namespace e2e
