#include "controller/pod_reader.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "kube/list.hpp"

namespace controller {
namespace {

using base::Json;
using base::Task;

bool is_daemon_set(const Json& live) { return plan::is_workload(live) && kube::kind_of(live) == "DaemonSet"; }

// Null if there is no such object.
Task<Json> read_if_present(const apply::Member& member, std::string path) {
  const kube::Reply reply = co_await member.client.get(path);
  co_return reply.object_missing() ? Json() : reply.json();
}

Task<Background> read_claims_background(const apply::Member& member, const Json& claim) {
  const Json storage_class = co_await read_if_present(
      member, kube::api_path("storage.k8s.io/v1", "storageclasses", {}, plan::class_of_idle_claim(claim)));
  if (base::text(storage_class, {"volumeBindingMode"}) != "WaitForFirstConsumer")
    co_return Background{.is_final = !storage_class.is_null()};
  bool has_consumer = false;
  const kube::Selection waiting{.path = kube::api_path("v1", "pods", kube::namespace_of(claim)),
                                .fields = "status.phase=Pending"};
  const kube::ItemHandler take = [&](const Json& pod) {
    has_consumer |= plan::mounts_claim(pod, kube::name_of(claim));
  };
  const kube::Reply reply = co_await kube::list(member.client, waiting, take);
  reply.require_ok();
  co_return Background{.is_excused = !has_consumer, .is_final = !has_consumer};
}

// It stops at the first Pod that is unready on a live node, since that one is then the explanation.
Task<std::set<std::string>> read_nodes_off(const apply::Member& member, const plan::Pods& pods) {
  std::set<std::string> off;
  for (const plan::PodSummary& pod : pods) {
    if (!pod.owned || (pod.ready && !pod.terminating) || pod.node.empty() || off.contains(pod.node)) continue;
    const kube::Reply reply = co_await member.client.get(kube::api_path("v1", "nodes", {}, pod.node));
    if (reply.forbidden() || reply.object_missing() || !plan::is_switched_off(reply.json())) break;
    off.insert(pod.node);
  }
  co_return off;
}

plan::SecretValues stored_secret_values(WorkCache& cache) {
  plan::SecretValues values;
  const auto is_secret = [](const InventoryEntry& object) { return object.key.starts_with("/Secret/"); };
  for (const auto& [name, entry] : cache.entries()) {
    if (std::ranges::none_of(entry->objects, is_secret)) continue;
    // A Pod may have been started with the values of any revision that is still stored.
    for (const auto& revision : entry->revisions) {
      const Json stored = cache.revisions.load(revision.digest);
      for (const auto& manifest : base::items(stored, {"workload", "manifests"})) values.add(manifest);
    }
  }
  return values;
}

}  // namespace

bool may_be_excused(const Json& live) {
  return is_daemon_set(live)
             ? status::controller_has_seen_spec(live) && plan::has_pods(live) && !kube::is_terminating(live)
             : !plan::class_of_idle_claim(live).empty();
}

Task<Background> read_background(const apply::Member& member, const Json& live) {
  if (!plan::is_workload(live)) co_return co_await read_claims_background(member, live);
  Background found;
  const kube::Selection selection{.path = kube::api_path("v1", "pods", kube::namespace_of(live)),
                                  .labels = plan::pod_labels_of(live)};
  const kube::ItemHandler take = [&](const Json& pod) {
    if (auto summary = plan::summarize_pod(live, pod)) found.pods.push_back(std::move(*summary));
  };
  const kube::Reply reply = co_await kube::list(member.client, selection, take);
  reply.require_ok();
  plan::sort_worst_first(found.pods);
  if (!may_be_excused(live)) co_return found;
  const std::set<std::string> off = co_await read_nodes_off(member, found.pods);
  found.is_excused = plan::is_ready_but_for(live, found.pods, off);
  std::erase_if(found.pods, [&](const plan::PodSummary& pod) { return off.contains(pod.node); });
  co_return found;
}

Task<std::string> evidence_of(const apply::Member& member, WorkCache& cache, std::string ns, std::string pod,
                              plan::Diagnosis diagnosis) {
  plan::SecretValues values = diagnosis.message.empty() ? plan::SecretValues() : stored_secret_values(cache);
  try {
    // These may be the site's own, or have been changed by its overrides.
    for (const std::string& name : diagnosis.secrets) {
      const Json secret = co_await read_if_present(member, kube::api_path("v1", "secrets", ns, name));
      values.add(secret);
    }
  } catch (const base::Error&) {
    diagnosis.message.clear();
    diagnosis.summary += " (its message is left out, since the Pod's Secrets cannot be read)";
  }
  co_return plan::evidence_text(pod, diagnosis, values);
}

Task<> delete_stuck_pod(const apply::Member& member, std::string work, StuckPod stuck) {
  const kube::Resource pods{.api_version = "v1", .kind = "Pod", .plural = "pods", .namespaced = true};
  Json pod = kube::new_object("v1", "Pod", stuck.ns, stuck.pod.name);
  base::ensure(pod, {"metadata", "uid"}) = stuck.pod.uid;
  base::ensure(pod, {"metadata", "resourceVersion"}) = stuck.pod.version;
  const std::string object = kube::ObjectKey::of(pod).describe();
  try {
    const apply::Written written = co_await member.remove(pods, pod);
    if (written.object.is_null()) co_return;
    base::log::info("deleted a StatefulSet's Pod that is not ready and is of a superseded revision",
                    {{"work", work}, {"object", object}, {"revision", stuck.pod.revision}});
  } catch (const base::Error& error) {
    base::log::warn("cannot delete a Pod that holds up its StatefulSet",
                    {{"work", work}, {"object", object}, {"cause", error.what()}});
  }
}

}  // namespace controller
