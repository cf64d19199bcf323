#include "kube/pod_resources.hpp"

#include <algorithm>
#include <limits>

#include "kube/object.hpp"

namespace kube {
namespace {

using base::Json;

bool is_huge_pages(std::string_view resource) { return resource.starts_with("hugepages-"); }

bool is_schedulable(std::string_view resource) {
  if (resource == "cpu" || resource == "memory" || resource == "ephemeral-storage" || resource == "pods") return true;
  if (is_huge_pages(resource) || resource.starts_with("attachable-volumes-")) return true;
  if (resource.find("kubernetes.io/") != std::string_view::npos) return true;
  return std::ranges::count(resource, '/') == 1 && !resource.starts_with("requests.");
}

Amounts read_amounts(const base::Object& quantities) {
  Amounts amounts;
  for (const auto& [resource, value] : quantities) {
    const auto quantity = Quantity::of(value);
    if (!quantity || !is_schedulable(resource)) continue;
    amounts.emplace(resource, std::max<std::int64_t>(0, amount_of(resource, *quantity)));
  }
  return amounts;
}

void add_amounts(Amounts& total, const Amounts& more) {
  for (const auto& [resource, amount] : more) {
    auto& sum = total[resource];
    sum += std::min(amount, std::numeric_limits<std::int64_t>::max() - sum);
  }
}

void raise_amounts(Amounts& total, const Amounts& least) {
  for (const auto& [resource, amount] : least) total[resource] = std::max(total[resource], amount);
}

Amounts stated_requests(const Json& holder, Limits limits) {
  Amounts requests = read_amounts(base::fields(holder, {"resources", "requests"}));
  if (limits == Limits::stand_in_for_requests)
    requests.merge(read_amounts(base::fields(holder, {"resources", "limits"})));
  return requests;
}

// While a container is resized in place it holds the larger of its old and new size, unless the new one cannot fit.
Amounts held_requests(const Json& pod, const Json& container, std::string_view statuses, Limits limits) {
  Amounts requests = stated_requests(container, limits);
  for (const auto& status : base::items(pod, {"status", statuses})) {
    if (base::text(status, {"name"}) != base::text(container, {"name"}) || !base::at(status, {"resources"}).is_object())
      continue;
    if (base::text(condition(pod, "PodResizePending"), {"reason"}) == "Infeasible") requests.clear();
    raise_amounts(requests, read_amounts(base::fields(status, {"resources", "requests"})));
    raise_amounts(requests, read_amounts(base::fields(status, {"allocatedResources"})));
  }
  return requests;
}

}  // namespace

std::int64_t amount_of(std::string_view resource, const Quantity& quantity) {
  return resource == "cpu" ? quantity.millis() : quantity.units();
}

Quantity quantity_of(std::string_view resource, std::int64_t amount) {
  if (resource == "cpu") return Quantity::from_millis(amount);
  const bool bytes = resource == "memory" || resource == "ephemeral-storage" || is_huge_pages(resource);
  return Quantity::from_units(amount, bytes ? Quantity::Format::binary : Quantity::Format::decimal);
}

Amounts pod_requests(const Json& pod, Limits limits) {
  const Json& spec = base::at(pod, {"spec"});
  // Sidecars start in their turn among the init containers and then stay, so each later one runs beside them.
  Amounts total;
  Amounts starting;
  for (const auto& container : base::items(spec, {"initContainers"})) {
    if (base::text(container, {"restartPolicy"}) == "Always") {
      add_amounts(total, held_requests(pod, container, "initContainerStatuses", limits));
    } else {
      Amounts beside_sidecars = stated_requests(container, limits);
      add_amounts(beside_sidecars, total);
      raise_amounts(starting, beside_sidecars);
    }
  }
  for (const auto& container : base::items(spec, {"containers"})) {
    add_amounts(total, held_requests(pod, container, "containerStatuses", limits));
  }
  raise_amounts(total, starting);

  // A Pod's own limit stands in only where its containers ask for nothing.
  if (limits == Limits::stand_in_for_requests) total.merge(read_amounts(base::fields(spec, {"resources", "limits"})));
  for (const auto& [resource, amount] : stated_requests(spec, Limits::ignored)) {
    if (resource == "cpu" || resource == "memory" || is_huge_pages(resource)) total[resource] = amount;
  }
  add_amounts(total, read_amounts(base::fields(spec, {"overhead"})));
  for (auto each = total.begin(); each != total.end();) each = each->second == 0 ? total.erase(each) : each + 1;
  return total;
}

Json replica_requirements(const Json& pod) {
  Json needs;
  const auto claim = [&](std::string_view name, base::Path path) {
    const Json& value = base::at(base::at(pod, {"spec"}), path);
    if (!base::fields(value).empty() || !base::items(value).empty()) base::ensure(needs, {"nodeClaim", name}) = value;
  };
  claim("nodeSelector", {"nodeSelector"});
  claim("tolerations", {"tolerations"});
  claim("hardNodeAffinity", {"affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"});
  for (const auto& [resource, amount] : pod_requests(pod, Limits::stand_in_for_requests))
    base::ensure(needs, {"resourceRequest", resource}) = quantity_of(resource, amount).text();
  return needs;
}

References pod_references(const Json& spec) {
  References found;
  const auto add = [&found](std::string_view kind, const Json& holder, base::Path path) {
    if (const auto name = base::text(holder, path); !name.empty()) found.emplace(kind, name);
  };
  if (base::text(spec, {"serviceAccountName"}) != "default") add("ServiceAccount", spec, {"serviceAccountName"});
  for (const auto& secret : base::items(spec, {"imagePullSecrets"})) add("Secret", secret, {"name"});
  for (const std::string_view list : {"containers", "initContainers", "ephemeralContainers"}) {
    for (const auto& container : base::items(spec, {list})) {
      for (const auto& variable : base::items(container, {"env"})) {
        add("ConfigMap", variable, {"valueFrom", "configMapKeyRef", "name"});
        add("Secret", variable, {"valueFrom", "secretKeyRef", "name"});
      }
      for (const auto& variables : base::items(container, {"envFrom"})) {
        add("ConfigMap", variables, {"configMapRef", "name"});
        add("Secret", variables, {"secretRef", "name"});
      }
    }
  }
  for (const auto& volume : base::items(spec, {"volumes"})) {
    add("ConfigMap", volume, {"configMap", "name"});
    add("PersistentVolumeClaim", volume, {"persistentVolumeClaim", "claimName"});
    for (const auto& projection : base::items(volume, {"projected", "sources"})) {
      add("ConfigMap", projection, {"configMap", "name"});
      add("Secret", projection, {"secret", "name"});
    }
    // Each storage driver has its own key, but they name their Secrets in only these three ways.
    for (const auto& driver : base::fields(volume)) {
      add("Secret", driver.value(), {"secretName"});
      add("Secret", driver.value(), {"secretRef", "name"});
      add("Secret", driver.value(), {"nodePublishSecretRef", "name"});
    }
  }
  return found;
}

}  // namespace kube
