#include "apply/contents.hpp"

#include <set>

#include "apply/controls.hpp"
#include "kube/list.hpp"

namespace apply {
namespace {

using base::Json;
using base::Task;

// As for Kubernetes' namespace controller, these are the kinds that can be both listed and deleted.
Task<std::vector<kube::Resource>> kinds_in_namespaces(kube::Client& client) {
  std::vector<std::string> versions{"v1"};
  const kube::Reply index = co_await client.get("/apis");
  std::ranges::copy(kube::versions_in(index.json()), std::back_inserter(versions));
  std::vector<kube::Resource> kinds;
  std::set<std::pair<std::string, std::string>> found;
  for (const auto& version : versions) {
    const kube::Reply reply = co_await client.get(kube::api_path(version, {}));
    for (auto& resource : kube::resources_in(reply.json())) {
      if (resource.namespaced && resource.deletable && found.emplace(kube::group_part(version), resource.plural).second)
        kinds.push_back(std::move(resource));
    }
  }
  co_return kinds;
}

std::vector<kube::Resource> kind_defined_by(const Json& definition) {
  for (const auto& version : base::items(definition, {"spec", "versions"})) {
    if (!base::flag(version, {"served"})) continue;
    return {
        {.api_version = fmt::format("{}/{}", base::text(definition, {"spec", "group"}), base::text(version, {"name"})),
         .kind = std::string(base::text(definition, {"spec", "names", "kind"})),
         .plural = std::string(base::text(definition, {"spec", "names", "plural"}))}};
  }
  base::fail("it serves no version");
}

bool never_counts(const kube::Resource& resource) {
  const std::string type = fmt::format("{}/{}", kube::group_part(resource.api_version), resource.kind);
  // Endpoints have no owner reference, and mean nothing without their Service, which counts.
  return type == "/Event" || type == "events.k8s.io/Event" || type == "coordination.k8s.io/Lease" ||
         type == "/Endpoints";
}

bool is_in_every_namespace(const kube::Resource& resource, const Json& object) {
  const auto name = kube::name_of(object);
  if (resource.api_version != "v1") return false;
  return (resource.kind == "ServiceAccount" && name == "default") ||
         (resource.kind == "ConfigMap" && name == "kube-root-ca.crt") ||
         (resource.kind == "Secret" && name.starts_with("default-token-") &&
          kube::annotation(object, "kubernetes.io/service-account.name") == "default");
}

}  // namespace

bool is_container(const kube::ObjectKey& key) {
  return (key.kind == "Namespace" && key.group.empty()) ||
         (key.kind == "CustomResourceDefinition" && key.group == "apiextensions.k8s.io");
}

bool contains(const Json& container, const kube::ObjectKey& object) {
  if (kube::kind_of(container) == "Namespace") return object.ns == kube::name_of(container);
  return object.group == base::text(container, {"spec", "group"}) &&
         object.kind == base::text(container, {"spec", "names", "kind"});
}

bool is_bound_storage(const Json& live) {
  if (kube::api_version_of(live) != "v1") return false;
  const auto phase = base::text(live, {"status", "phase"});
  if (kube::kind_of(live) == "PersistentVolumeClaim")
    return phase == "Bound" || !base::text(live, {"spec", "volumeName"}).empty();
  return kube::kind_of(live) == "PersistentVolume" &&
         (phase == "Bound" || phase == "Released" || !base::text(live, {"spec", "claimRef", "uid"}).empty());
}

bool goes_with_its_container(const kube::Resource& resource, const Json& object) {
  if (kube::is_terminating(object) || never_counts(resource)) return true;
  if (Controls::of(object).keeps()) return false;
  return !base::items(object, {"metadata", "ownerReferences"}).empty() || is_in_every_namespace(resource, object);
}

Task<std::string> why_container_stays(const Member& member, Json container,
                                      std::function<bool(const kube::ObjectKey&)> is_going) {
  const std::string ns(kube::kind_of(container) == "Namespace" ? kube::name_of(container) : "");
  try {
    std::vector<kube::Resource> kinds;
    if (ns.empty()) kinds = kind_defined_by(container);
    if (!ns.empty()) kinds = co_await kinds_in_namespaces(member.client);
    for (const kube::Resource& resource : kinds) {
      if (never_counts(resource)) continue;
      std::string found;
      const kube::ItemHandler judge = [&](const Json& object) {
        const kube::ObjectKey key{std::string(kube::group_part(resource.api_version)), resource.kind,
                                  std::string(kube::namespace_of(object)), std::string(kube::name_of(object))};
        if (found.empty() && !goes_with_its_container(resource, object) && !is_going(key)) found = key.describe();
      };
      kube::Selection all{.path = resource.path(ns), .metadata_only = true};
      const kube::Reply reply = co_await kube::list(member.client, std::move(all), judge);
      if (!found.empty()) co_return "it still holds " + found;
      reply.require_ok();
    }
  } catch (const base::Error& error) {
    // An outage of the member says nothing about this container, so the question is asked again afterwards.
    if (!member.client.link_up()) throw;
    co_return fmt::format("what it holds cannot be listed: {}", error.what());
  }
  co_return "";
}

}  // namespace apply
