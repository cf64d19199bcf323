#include "inspect/rights.hpp"

#include <set>

#include <fmt/format.h>

#include "kube/object.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace inspect {
namespace {

constexpr const char* kLeaseGroup = "coordination.k8s.io";

bool reports_secrets(const config::Settings& settings) {
  return settings.directory.empty() && (settings.hub.report_credentials || settings.hub.report_impersonator);
}

void add_readiness_rights(const kube::Scope& scope, std::vector<Right>& rights) {
  std::set<std::string> namespaces;
  for (const auto& name : scope.namespaces.value_or(std::vector<std::string>()))
    namespaces.insert(name.find('*') == std::string::npos ? name : "");
  if (!scope.is_set()) namespaces.insert("");
  for (const auto& ns : namespaces) {
    rights.push_back({"", "pods", {"list"}, ns, "", "the hub is not told why a workload is not ready"});
    rights.push_back({"", "pods", {"delete"}, ns, "", "a StatefulSet may stay down after a rollback"});
    rights.push_back({"", "secrets", {"get"}, ns, "", "the message of a failing Pod that uses a Secret is left out"});
  }
  if (namespaces.empty()) return;
  rights.push_back({"", "nodes", {"get"}, "", "", "a node that is switched off may keep a DaemonSet from being ready"});
  rights.push_back(
      {"storage.k8s.io", "storageclasses", {"get"}, "", "", "a claim that waits for its first consumer is not ready"});
}

}  // namespace

std::string Right::describe(const std::vector<std::string>& some_verbs) const {
  if (resource == "*") return ns.empty() ? "manage every kind" : "manage every kind in namespace " + ns;
  return fmt::format("{} {}{}{}{}", fmt::join(some_verbs, ", "), resource, group.empty() ? "" : " (" + group + ")",
                     name.empty() ? "" : " named " + name, ns.empty() ? "" : " in namespace " + ns);
}

base::Json Right::review(std::string_view verb) const {
  const auto slash = resource.find('/');
  base::Json asked = base::Object{{"apiVersion", "authorization.k8s.io/v1"}, {"kind", "SelfSubjectAccessReview"}};
  base::ensure(asked, {"spec", "resourceAttributes"}) =
      base::Object{{"verb", verb},
                   {"group", group},
                   {"resource", resource.substr(0, slash)},
                   {"subresource", slash == std::string::npos ? "" : resource.substr(slash + 1)},
                   {"namespace", ns},
                   {"name", name}};
  return asked;
}

std::vector<Right> hub_rights(const config::Settings& settings) {
  const std::string& cluster = settings.cluster.name;
  const std::string works = work::execution_space(cluster);
  const std::string work_group(kube::group_part(work::kApiVersion));
  const std::string cluster_group(kube::group_part(work::kClusterApiVersion));
  std::vector<Right> rights{{work_group, "works", {"get", "list", "watch", "update"}, works},
                            {work_group, "works/status", {"update"}, works},
                            {cluster_group, "clusters", {"get", "list", "watch"}, "", cluster},
                            {cluster_group, "clusters", {"create"}, "", "", "somebody else must register the cluster"},
                            {"", "events", {"create", "patch"}, "", "", "failures raise no Events"}};
  if (settings.trusts_hub()) {
    rights.insert(
        rights.end(),
        {{"config.karmada.io", "resourceinterpretercustomizations", {"list", "watch"}},
         {"config.karmada.io", "resourceinterpreterwebhookconfigurations", {"list", "watch"}},
         {"", "services", {"list", "watch"}, "", "", "interpreter webhooks can be reached by URL only"},
         {kLeaseGroup, "leases", {"get"}, settings.leader_election.ns, "", "a running karmada-agent goes unnoticed"}});
  }
  if (settings.controllers.cluster_status) {
    rights.push_back({cluster_group, "clusters/status", {"update"}, "", cluster});
    rights.push_back({kLeaseGroup, "leases", {"get", "create", "update"}, std::string(work::kClusterLeaseNamespace)});
  }
  if (settings.controllers.service_export || settings.features.multi_cluster_service)
    rights.push_back({work_group, "works", {"create", "delete"}, works, "", "EndpointSlices are not reported"});
  if (reports_secrets(settings)) rights.push_back({"", "secrets", {"create"}, settings.cluster.ns});
  if (settings.hub.report_credentials)
    rights.push_back({"", "secrets", {"get", "patch"}, settings.cluster.ns, cluster});
  if (settings.hub.report_impersonator)
    rights.push_back({"", "secrets", {"get", "patch"}, settings.cluster.ns, cluster + "-impersonator"});
  if (settings.controllers.cert_rotation)
    rights.push_back({"certificates.k8s.io", "certificatesigningrequests", {"create", "get"}});
  return rights;
}

std::vector<Right> member_rights(const config::Settings& settings) {
  const auto& election = settings.leader_election;
  std::vector<Right> rights{
      {kLeaseGroup,
       "leases",
       {"get", "list", "watch", "create", "update"},
       election.ns,
       "",
       election.enabled
           ? ""
           : "stored Works are not acted on while their source is away, and worksync pause has no effect"}};
  rights.push_back({"",
                    "secrets",
                    {"get", "list", "watch", "create", "update", "delete"},
                    election.ns,
                    "",
                    "no record is kept in the member, and another node cannot take over without the hub"});
  if (settings.scope.has_cluster_kind("", "Namespace")) {
    rights.push_back({"", "namespaces", {"get", "list", "watch"}});
  } else {
    rights.push_back({"", "namespaces", {"get"}, "kube-system", "kube-system"});
  }
  if (settings.directory.empty() && settings.controllers.cluster_status && settings.status.resource_modeling) {
    rights.push_back({"", "nodes", {"list", "watch"}});
    rights.push_back({"", "pods", {"list", "watch"}});
  }
  if (settings.controllers.work_status) add_readiness_rights(settings.scope, rights);
  if (reports_secrets(settings)) {
    rights.push_back({"", "serviceaccounts", {"get", "create"}, settings.cluster.ns});
    rights.push_back({"", "secrets", {"get", "list", "watch", "create"}, settings.cluster.ns});
  }
  return rights;
}

Right right_to_manage(std::string group, std::string resource, std::string ns) {
  return {std::move(group),
          std::move(resource),
          {"get", "list", "watch", "create", "update", "patch", "delete"},
          std::move(ns)};
}

}  // namespace inspect
