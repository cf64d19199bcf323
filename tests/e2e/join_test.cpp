#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

// A hub that takes bootstrap tokens. The test stands in for Karmada's approver; Kubernetes's own controllers sign.
class Join : public Site {
 protected:
  Join() {
    const std::string authority = base::read_file(servers_folder() / "ca.crt");
    const std::string text = fmt::format(R"(
apiVersion: v1
kind: List
items:
- {{apiVersion: v1, kind: Secret, type: bootstrap.kubernetes.io/token, metadata: {{namespace: kube-system, name: bootstrap-token-{0}}},
   stringData: {{token-id: "{0}", token-secret: 0123456789abcdef, usage-bootstrap-authentication: "true", usage-bootstrap-signing: "true"}}}}
- {{apiVersion: v1, kind: ConfigMap, metadata: {{namespace: kube-public, name: cluster-info}},
   data: {{kubeconfig: "clusters: [{{name: '', cluster: {{server: 'https://unused.invalid', certificate-authority-data: {1}}}}}]"}}}}
- {{apiVersion: {2}/v1, kind: Role, metadata: {{namespace: kube-public, name: info}},
   rules: [{{apiGroups: [""], resources: [configmaps], verbs: [get]}}]}}
- {{apiVersion: {2}/v1, kind: RoleBinding, metadata: {{namespace: kube-public, name: info}},
   roleRef: {{apiGroup: {2}, kind: Role, name: info}}, subjects: [{{kind: User, name: "system:anonymous"}}]}}
- {{apiVersion: {2}/v1, kind: ClusterRoleBinding, metadata: {{name: bootstrap}},
   roleRef: {{apiGroup: {2}, kind: ClusterRole, name: "system:node-bootstrapper"}}, subjects: [{{kind: Group, name: "system:bootstrappers"}}]}}
- {{apiVersion: {2}/v1, kind: ClusterRoleBinding, metadata: {{name: rbac-generator}},
   roleRef: {{apiGroup: {2}, kind: ClusterRole, name: cluster-admin}}, subjects: [{{kind: User, name: "system:karmada:agent:rbac-generator"}}]}}
)",
                                         token_id, base::to_base64(authority), "rbac.authorization.k8s.io");
    hub().kubectl({"apply", "--validate=false", "--filename", scratch.write("bootstrap.yaml", text)});
    start_controllers(hub(), "csrsigning,bootstrapsigner");
    eventually("cluster-info is signed", [&] {
      return base::find(hub().get(kube::new_object("v1", "ConfigMap", "kube-public", "cluster-info")),
                        {"data", "jws-kubeconfig-" + token_id}) != nullptr;
    });
    for (const Json& each : signing_requests()) hub().remove(each);
  }

  static base::Array signing_requests() { return hub().list("certificates.k8s.io/v1", "CertificateSigningRequest"); }

  // By the recipe in kubeadm's manual, so as not to trust the code under test.
  static std::string authority_hash() {
    return "sha256:" +
           output_of({"sh", "-c",
                      R"(openssl x509 -pubkey -noout -in "$0" | openssl pkey -pubin -outform der | sha256sum)",
                      servers_folder() / "ca.crt"})
               .substr(0, 64);
  }

  Finished join(const Command& flags = {}, const std::string& verdict = "approve") {
    Command command{worksync_binary(),
                    "join",
                    fmt::format("127.0.0.1:{}", hub().port()),
                    "--token",
                    token_id + ".0123456789abcdef",
                    "--discovery-token-ca-cert-hash",
                    hash,
                    "--cluster-name",
                    name,
                    "--config",
                    folder / "worksync.yaml"};
    command.insert(command.end(), flags.begin(), flags.end());
    Process joining(command);
    eventually("join ends", [&] {
      for (const Json& each : signing_requests()) {
        if (base::items(each, {"status", "conditions"}).empty())
          hub().kubectl({"certificate", verdict, std::string(kube::name_of(each))});
      }
      return !joining.running();
    });
    return {.status = joining.wait(), .output = joining.output(), .log = joining.log()};
  }

  void expect_refusal(const Finished& done, std::string_view cause) {
    EXPECT_EQ(done.status, 1);
    EXPECT_THAT(done.log, HasSubstr(cause));
    EXPECT_THAT(done.log, testing::Not(HasSubstr("0123456789abcde")));
    EXPECT_FALSE(std::filesystem::exists(folder));
    EXPECT_FALSE(hub().has(namespace_object("karmada-es-" + name)));
  }

  // Not the fixture's cluster, which already has its rights.
  const std::string name = cluster + "-joined";
  const std::string token_id = cluster.substr(cluster.size() - 6);
  const std::filesystem::path folder = scratch.path() / "etc";
  std::string hash = authority_hash();
};

TEST_F(Join, WritesFilesWithWhichTheAgentDeliversAWork) {
  scratch.write("etc/worksync.yaml", base::read_file(WORKSYNC_SOURCE_DIR "/config/worksync.yaml"));
  const Command flags{"--kubeconfig",          agent_kubeconfig(member().port()),
                      "--cluster-zones=01,b",  "--cluster-api-endpoint=https://shop.example.com:6443",
                      "--report-secrets=None", "--enable-cert-rotation"};
  const Finished joined = join(flags);
  ASSERT_EQ(joined.status, 0) << joined.log;
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(folder / "hub.kubeconfig").permissions(), perms::owner_read | perms::owner_write);
  EXPECT_EQ(base::read_file(folder / "worksync.yaml.old"),
            base::read_file(WORKSYNC_SOURCE_DIR "/config/worksync.yaml"));
  EXPECT_THAT(base::read_file(folder / "worksync.yaml"), HasSubstr("apiEndpoint: https://shop.example.com:6443"));
  EXPECT_EQ(signing_requests().size(), 1) << "the request for full rights is deleted";

  await_ready(launch({worksync_binary(), "--config", folder / "worksync.yaml", "--state-directory",
                      scratch.path() / "state", "--leader-elect=false"}));
  Json work = kube::new_object(work::kApiVersion, "Work", "karmada-es-" + name, "first");
  base::ensure(work, {"spec", "workload", "manifests"}).emplace_array().push_back(config_map("settings"));
  await_applied(hub().create(work));
  EXPECT_EQ(live_value("settings"), "wanted");
  EXPECT_EQ(base::items(hub().get(kube::new_object(work::kClusterApiVersion, "Cluster", "", name)), {"spec", "zones"}),
            (base::Array{"01", "b"}));

  const std::string first = base::read_file(folder / "hub.kubeconfig");
  EXPECT_THAT(join(flags).log, HasSubstr("--force"));
  EXPECT_EQ(base::read_file(folder / "hub.kubeconfig"), first);
  EXPECT_EQ(join({"--force"}).status, 0) << "the member may join again under its own name";
  EXPECT_NE(base::read_file(folder / "hub.kubeconfig"), first);
  EXPECT_EQ(base::read_file(folder / "hub.kubeconfig.old"), first);
}

TEST_F(Join, WritesNothingUnlessAllIsRight) {
  expect_refusal(join({"--token", token_id + ".0123456789abcdee"}), "token does not match");
  expect_refusal(join({"--token", "zzzzzz.0123456789abcdef", "--discovery-timeout=1s"}), "knows no token");
  hash = "sha256:" + std::string(64, '0');
  expect_refusal(join(), "does not match --discovery-token-ca-cert-hash");
  hash = authority_hash();
  EXPECT_THAT(join({"--dry-run"}).output, HasSubstr("name: " + name));
  EXPECT_THAT(signing_requests(), testing::IsEmpty());

  expect_refusal(join({}, "deny"), "was denied");
  hub().create(merged(kube::new_object(work::kClusterApiVersion, "Cluster", "", name),
                      setting({"spec"}, base::Object{{"id", "another"}, {"syncMode", "Pull"}})));
  expect_refusal(join({"--kubeconfig", agent_kubeconfig(member().port())}), "another member");
}

}  // namespace
}  // namespace e2e
