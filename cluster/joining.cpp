#include "cluster/joining.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "cluster/registration.hpp"
#include "cluster/signing.hpp"
#include "cluster/system_objects.hpp"
#include "kube/object.hpp"
#include "work/names.hpp"

namespace cluster {
namespace {

using base::Array;
using base::Object;

constexpr std::string_view kAgentGroup = "system:karmada:agents";
// The hub gives this user full rights.
constexpr std::string_view kRightsGiver = "rbac-generator";

std::string agent_user(std::string_view name) { return fmt::format("system:karmada:agent:{}", name); }

class OneIdentity final : public kube::Credentials {
 public:
  explicit OneIdentity(kube::Identity identity)
      : identity_(std::make_shared<const kube::Identity>(std::move(identity))) {}
  base::Task<std::shared_ptr<const kube::Identity>> current() override { co_return identity_; }
  void refused(const kube::Identity& /*identity*/) override {}

 private:
  std::shared_ptr<const kube::Identity> identity_;
};

// Each part is a list of words with spaces between.
Object allow(std::string_view verbs, std::string_view group, std::string_view resources, std::string_view names = {}) {
  const auto words = [](std::string_view text) {
    const auto pieces = base::split(text, ' ');
    return Array(pieces.begin(), pieces.end());
  };
  Object rule{{"apiGroups", Array(1, base::Json(group))}, {"resources", words(resources)}, {"verbs", words(verbs)}};
  if (!names.empty()) rule["resourceNames"] = words(names);
  return rule;
}

std::string agent_kubeconfig(const kube::Endpoint& hub, const std::string& name, const kube::Identity& identity) {
  const auto only = [](std::string_view entry_name, std::string_view kind, const Object& body) {
    return Array(1, Object{{"name", entry_name}, {kind, body}});
  };
  const std::string context = name + "@karmada-apiserver";
  return base::to_yaml(Object{
      {"apiVersion", "v1"},
      {"kind", "Config"},
      {"current-context", context},
      {"contexts", only(context, "context", {{"cluster", "karmada-apiserver"}, {"user", name}})},
      {"clusters", only("karmada-apiserver", "cluster",
                        {{"server", hub.url}, {"certificate-authority-data", base::to_base64(hub.authority_pem)}})},
      {"users", only(name, "user",
                     {{"client-certificate-data", base::to_base64(identity.certificate_pem)},
                      {"client-key-data", base::to_base64(identity.key_pem)}})}});
}

base::Task<> require_free_name(kube::Client& hub, std::string name, std::string id) {
  const kube::Reply reply = co_await hub.get(work::cluster_path(name));
  if (reply.not_found()) co_return;
  require(reply, "look for the Cluster on the hub");
  if (!id.empty() && base::text(reply.json(), {"spec", "id"}) == id) co_return;
  base::fail("the hub already has a Cluster named {}. {}", name,
             id.empty() ? "If it is this member, give --kubeconfig to prove that; else choose another name"
                        : "It is another member: choose another name");
}

base::Task<> grant_rights(kube::Client& hub, std::string name, std::string ns) {
  const Object user{{"apiGroup", kube::group_part(kRbacApiVersion)}, {"kind", "User"}, {"name", agent_user(name)}};
  for (const base::Json& each : agent_roles(name, ns)) {
    if (!kube::namespace_of(each).empty()) {
      co_await ensure_object(hub, system_object("v1", "Namespace", "", kube::namespace_of(each)));
    }
    co_await ensure_object(hub, each);
    co_await ensure_object(hub, binding_of(each, user));
  }
}

// New rights take a moment to reach the hub's authorizer.
base::Task<> prove_rights(kube::Client& hub, std::string name) {
  for (unsigned tries = 1;; ++tries) {
    const kube::Reply reply = co_await hub.get(work::cluster_path(name));
    if (reply.ok() || reply.not_found()) co_return;
    if (tries == 6) require(reply, "use the new certificate");
    co_await base::sleep(base::Backoff{}.delay(tries));
  }
}

}  // namespace

kube::Client client_as(kube::Endpoint hub, kube::Identity identity) {
  hub.credentials = std::make_shared<OneIdentity>(std::move(identity));
  return kube::Client(std::move(hub), {.name = "hub"});
}

std::vector<base::Json> agent_roles(const std::string& name, const std::string& ns) {
  const std::string prefix = fmt::format("system:karmada:{}:agent", name);
  return {role("", prefix,
               {allow("create list watch", "cluster.karmada.io", "clusters"),
                allow("get delete", "cluster.karmada.io", "clusters", name),
                allow("update", "cluster.karmada.io", "clusters/status", name),
                allow("get list watch", "config.karmada.io",
                      "resourceinterpretercustomizations resourceinterpreterwebhookconfigurations"),
                allow("get", "", "namespaces"), allow("list watch", "", "services"),
                allow("get create update", "coordination.k8s.io", "leases"),
                allow("get create", "certificates.k8s.io", "certificatesigningrequests"),
                allow("create update patch", "", "events")}),
          role(ns, prefix + "-secret",
               {allow("create", "", "secrets"),
                allow("get patch", "", "secrets", fmt::format("{0} {0}-impersonator", name))}),
          role(work::execution_space(name), prefix + "-work",
               {allow("get list watch create update delete", "work.karmada.io", "works"),
                allow("update patch", "work.karmada.io", "works/status")})};
}

base::Task<std::string> join_hub(JoinOrder order) {
  if (order.name == kRightsGiver)
    base::fail("the name {} is reserved: its user has full rights on the hub", order.name);
  const kube::Endpoint hub = co_await discover_hub(order.discovery);
  base::log::info("verified the hub", {{"server", hub.url}});
  const BootstrapToken& token = order.discovery.token;
  kube::Client newcomer = client_as(hub, {.authorization = fmt::format("Bearer {}.{}", token.id, token.secret)});

  // Its key never leaves memory, and it lasts only as long as joining can.
  const SigningOrder for_giver{
      .name_prefix = "agent-rbac-generator-" + order.name + "-",
      .request = kube::request_for(agent_user(kRightsGiver), kAgentGroup),
      .lifetime = std::chrono::ceil<std::chrono::seconds>(order.discovery.patience) + std::chrono::minutes(10),
      .patience = order.discovery.patience};
  const Issued giver_certificate = co_await obtain_certificate(newcomer, for_giver);
  kube::Client giver = client_as(hub, giver_certificate.identity);
  const kube::Reply removed = co_await giver.remove(giver_certificate.request_path);
  if (!removed.ok()) base::log::warn("cannot delete a used certificate request", {{"cause", removed.problem()}});
  co_await require_free_name(giver, order.name, order.cluster_id);

  // The certificate comes before the rights, so that a denial leaves none behind.
  const SigningOrder for_agent{.name_prefix = order.name + "-",
                               .request = kube::request_for(agent_user(order.name), kAgentGroup),
                               .lifetime = order.certificate_lifetime,
                               .patience = order.discovery.patience};
  const Issued issued = co_await obtain_certificate(newcomer, for_agent);
  co_await grant_rights(giver, order.name, order.ns);
  kube::Client agent = client_as(hub, issued.identity);
  co_await prove_rights(agent, order.name);
  co_return agent_kubeconfig(hub, order.name, issued.identity);
}

}  // namespace cluster
