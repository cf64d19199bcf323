#include "cli/publish_hub.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "base/error.hpp"
#include "kube/watch.hpp"
#include "work/keys.hpp"

namespace cli {
namespace {

using policy::PublishStep;

std::string hub_path(std::string_view api_version, std::string_view kind, std::string_view ns = {},
                     std::string_view name = {}) {
  return kube::api_path(api_version, boost::to_lower_copy(std::string(kind)) + "s", ns, name);
}

base::Task<> list_on_hub(kube::Client& hub, std::string_view api_version, std::string_view kind,
                         std::function<void(base::Json)> each) {
  const kube::Selection all{.path = hub_path(api_version, kind)};
  const std::function<void(const base::Json&)> kept = [&](const base::Json& item) {
    base::Json object = kube::keep(item);
    base::ensure(object, {"apiVersion"}) = api_version;
    base::ensure(object, {"kind"}) = kind;
    // A server keeps both of these when an update leaves them out.
    base::erase(object, {"status"});
    base::erase(object, {"metadata", "managedFields"});
    each(std::move(object));
  };
  const kube::Reply reply = co_await kube::list(hub, all, kept);
  if (reply.not_found()) base::fail("the hub has no kind {}; set it up with: kubectl apply -k deploy/hub", kind);
  if (!reply.ok()) base::fail("cannot list the hub's {}s: {}", kind, reply.problem());
}

base::Task<> take_step(kube::Client& hub, PublishStep step, std::string_view set) {
  constexpr int kTries = 10;
  const auto key = kube::ObjectKey::of(step.object);
  const std::string collection = hub_path(kube::api_version_of(step.object), key.kind, key.ns);
  const std::string path = hub_path(kube::api_version_of(step.object), key.kind, key.ns, key.name);
  if (step.action == PublishStep::Action::prune) {
    base::Json options;
    base::ensure(options, {"preconditions", "uid"}) = kube::uid_of(step.object);
    const kube::Reply reply = co_await hub.remove(path, options);
    if (!reply.not_found()) reply.require_ok();
    co_return;
  }
  for (int tries = 1; step.action != PublishStep::Action::none; ++tries) {
    auto write =
        step.action == PublishStep::Action::create ? hub.post(collection, step.object) : hub.put(path, step.object);
    const kube::Reply reply = co_await std::move(write);
    if (reply.lost_race() && key.kind == "Namespace") co_return;
    if (!reply.lost_race() || tries == kTries) co_return reply.require_ok();
    // Most often an agent has reported status since the list.
    const kube::Reply fresh = co_await hub.get(path);
    const base::Json on_hub = fresh.json();
    step = policy::publish_step(step.rendered, &on_hub, set);
  }
}

struct StepQueue {
  std::span<const PublishStep> waiting;
  std::string set;
  StepReport report;
  int writers = 0;
  base::Event all_done;
};

base::Task<> take_waiting_steps(kube::Client& hub, StepQueue& queue) {
  while (!queue.waiting.empty()) {
    const PublishStep& step = queue.waiting.front();
    queue.waiting = queue.waiting.subspan(1);
    std::string failure;
    try {
      co_await take_step(hub, step, queue.set);
    } catch (const base::Error& error) {
      failure = error.what();
      if (!hub.link_up()) queue.waiting = {};
    }
    queue.report(step, failure);
  }
  if (--queue.writers == 0) queue.all_done.set();
}

}  // namespace

base::Task<std::vector<base::Json>> read_hub_clusters(kube::Client& hub) {
  std::vector<base::Json> clusters;
  co_await list_on_hub(hub, work::kClusterApiVersion, "Cluster", [&](base::Json cluster) {
    if (!kube::is_terminating(cluster)) clusters.push_back(std::move(cluster));
  });
  co_return clusters;
}

base::Task<policy::HubObjects> read_bindings_and_works(kube::Client& hub) {
  policy::HubObjects objects;
  const auto add = [&](base::Json object) {
    auto key = kube::ObjectKey::of(object);
    // Of other people's objects only the names matter.
    if (kube::label(object, policy::kPublishedSet).empty()) base::erase(object, {"spec"});
    objects.emplace(std::move(key), std::move(object));
  };
  co_await list_on_hub(hub, policy::kBindingApiVersion, "ResourceBinding", add);
  co_await list_on_hub(hub, policy::kBindingApiVersion, "ClusterResourceBinding", add);
  co_await list_on_hub(hub, work::kApiVersion, "Work", add);
  co_return objects;
}

base::Task<std::vector<PublishStep>> namespace_steps(kube::Client& hub, const std::vector<PublishStep>& steps) {
  std::set<std::string_view> needed;
  for (const auto& step : steps) {
    if (step.action == PublishStep::Action::create) needed.insert(kube::namespace_of(step.object));
  }
  needed.erase("");
  std::vector<PublishStep> missing;
  for (const auto name : needed) {
    // One who may not read Namespaces may still write in them, so only a clear "not found" counts.
    const kube::Reply reply = co_await hub.get(hub_path("v1", "Namespace", "", name));
    if (reply.not_found())
      missing.push_back({PublishStep::Action::create, kube::new_object("v1", "Namespace", "", name)});
  }
  co_return missing;
}

base::Task<> take_steps(kube::Client& hub, std::span<const PublishStep> steps, std::string set, StepReport report) {
  constexpr int kWriters = 8;
  StepQueue queue{.waiting = steps, .set = std::move(set), .report = std::move(report), .writers = kWriters};
  for (int i = 0; i < kWriters; ++i) base::spawn(take_waiting_steps(hub, queue));
  co_await queue.all_done.wait();
}

}  // namespace cli
