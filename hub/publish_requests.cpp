#include "hub/publish_requests.hpp"

#include "base/error.hpp"
#include "hub/cluster_labels.hpp"
#include "hub/reading.hpp"
#include "kube/errors.hpp"
#include "kube/watch.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace hub {
namespace {

using base::Json;
using policy::PublishStep;

std::string collection_on_hub(const Json& object) {
  return hub_path(kube::api_version_of(object), kube::kind_of(object), kube::namespace_of(object));
}

std::string place_on_hub(const Json& object) {
  return hub_path(kube::api_version_of(object), kube::kind_of(object), kube::namespace_of(object),
                  kube::name_of(object));
}

Json typed_metadata(std::string_view api_version, std::string_view kind, const Json& item) {
  Json object = base::Object{{"apiVersion", api_version}, {"kind", kind}};
  for (const auto& field : base::fields(item, {"metadata"})) {
    // A server keeps these when an update leaves them out.
    if (field.key() != "managedFields") base::ensure(object, {"metadata", field.key()}) = field.value();
  }
  return object;
}

base::Task<> add_metadata(kube::Client& hub, std::string_view api_version, std::string_view kind, std::string ns,
                          policy::HubObjects& objects, std::string not_older_than = {}) {
  const kube::Selection selection{
      .path = hub_path(api_version, kind, ns), .metadata_only = true, .not_older_than = std::move(not_older_than)};
  const kube::ItemHandler each = [&](const Json& item) {
    Json object = typed_metadata(api_version, kind, item);
    auto key = kube::ObjectKey::of(object);
    objects.insert_or_assign(std::move(key), std::move(object));
  };
  co_await list_on_hub(hub, kind, selection, each);
}

base::Task<kube::Reply> send_object(kube::Client& hub, const char* method, std::string path, const Json& object) {
  // A list must name what the hub has stored, which its admission may have changed.
  const auto accept = kube::kind_of(object) == "Work" ? kube::media::kJson : kube::media::kMetadata;
  return send_to_hub(hub, {.method = method, .path = std::move(path), .body = base::to_json(object), .accept = accept});
}

base::Task<kube::Reply> replace_terminating(kube::Client& hub, const PublishStep& step, const Json& on_hub) {
  // Between the two Works nothing answers for the site's objects, so the new one must be known to be acceptable.
  // A server admits an object before it finds that the name is taken.
  kube::Reply reply = co_await send_object(hub, "POST", collection_on_hub(on_hub) + "?dryRun=All", step.object);
  if (!reply.lost_race()) reply.require_ok();
  Json released = on_hub;
  base::erase(released, {"metadata", "finalizers"});
  reply = co_await send_object(hub, "PUT", place_on_hub(on_hub), released);
  if (!reply.ok()) co_return reply;
  co_return co_await send_object(hub, "POST", collection_on_hub(on_hub), step.object);
}

base::Task<kube::Reply> send_step(kube::Client& hub, const PublishStep& step, const Json& on_hub) {
  using Action = PublishStep::Action;
  if (step.action == Action::replace) return replace_terminating(hub, step, on_hub);
  if (step.action == Action::create) return send_object(hub, "POST", collection_on_hub(step.object), step.object);
  if (step.action == Action::update) return send_object(hub, "PUT", place_on_hub(step.object), step.object);
  // The version too, since another publish may have come to want it meanwhile.
  Json options;
  base::ensure(options, {"preconditions", "uid"}) = kube::uid_of(on_hub);
  base::ensure(options, {"preconditions", "resourceVersion"}) = kube::version_of(on_hub);
  return send_to_hub(hub, {.method = "DELETE",
                           .path = place_on_hub(on_hub),
                           .body = base::to_json(options),
                           .accept = kube::media::kMetadata});
}

base::Task<> settle_or_throw(kube::Client& hub, Json on_hub, const DecideStep& decide, bool writes,
                             StepResult& result) {
  using Action = PublishStep::Action;
  PublishStep& step = result.step;
  constexpr int kTries = 10;
  for (int tries = 1;; ++tries) {
    step = decide(on_hub);
    if (step.action == Action::none) co_return;
    if (step.action != Action::read) {
      if (!writes) co_return;
      const kube::Reply reply = co_await send_step(hub, step, on_hub);
      // Most often an agent has reported status since the list, or has finished a deletion.
      const bool overtaken = reply.lost_race() || (!on_hub.is_null() && reply.object_missing());
      if (reply.ok() && step.action != Action::prune) result.stored = reply.json();
      if (!overtaken || tries >= kTries) co_return reply.require_ok();
    }
    const Json& named = on_hub.is_null() ? step.object : on_hub;
    on_hub = co_await read_whole_object(hub, named);
  }
}

struct Loops {
  std::function<base::Task<bool>()> turn;
  std::size_t running = 0;
  std::exception_ptr failure;
  base::Event all_done;
};

base::Task<> run_loop(Loops& loops) {
  try {
    for (bool more = true; more && !loops.failure;) more = co_await loops.turn();
  } catch (const std::exception&) {
    if (!loops.failure) loops.failure = std::current_exception();
  }
  if (--loops.running == 0) loops.all_done.set();
}

}  // namespace

base::Task<std::map<std::string, Json, std::less<>>> read_hub_clusters(kube::Client& hub) {
  std::map<std::string, Json, std::less<>> clusters;
  const kube::Selection all{.path = hub_path(work::kClusterApiVersion, "Cluster")};
  const kube::ItemHandler each = [&](const Json& item) {
    if (kube::is_terminating(item)) return;
    Json& cluster = clusters[std::string(kube::name_of(item))];
    cluster = kube::new_object(work::kClusterApiVersion, "Cluster", "", kube::name_of(item));
    base::ensure(cluster, {"metadata", "labels"}) = base::fields(item, {"metadata", "labels"});
    for (const auto& note : base::fields(item, {"metadata", "annotations"})) {
      if (note.key().starts_with(kPublishedLabels)) kube::set_annotation(cluster, note.key(), base::text(note.value()));
    }
    for (const std::string_view field : {"provider", "region", "zone", "zones", "taints"}) {
      if (const Json* value = base::find(item, {"spec", field})) base::ensure(cluster, {"spec", field}) = *value;
    }
  };
  co_await list_on_hub(hub, "Cluster", all, each);
  co_return clusters;
}

base::Task<std::string> read_own_user(kube::Client& hub) {
  constexpr std::string_view kApiVersion = "authentication.k8s.io/v1";
  const Json question = base::Object{{"apiVersion", kApiVersion}, {"kind", "SelfSubjectReview"}};
  kube::Request request{
      .method = "POST", .path = hub_path(kApiVersion, "SelfSubjectReview"), .body = base::to_json(question)};
  const kube::Reply reply = co_await send_to_hub(hub, std::move(request));
  co_return reply.ok() ? std::string(base::text(reply.json(), {"status", "userInfo", "username"})) : "";
}

base::Task<policy::HubObjects> read_hub_bindings(kube::Client& hub) {
  policy::HubObjects objects;
  co_await add_metadata(hub, policy::kBindingApiVersion, "ResourceBinding", "", objects);
  co_await add_metadata(hub, policy::kBindingApiVersion, "ClusterResourceBinding", "", objects);
  co_return objects;
}

base::Task<policy::HubObjects> read_hub_works(kube::Client& hub, std::string ns, std::uint64_t not_older_than) {
  policy::HubObjects objects;
  co_await add_metadata(hub, work::kApiVersion, "Work", std::move(ns), objects,
                        not_older_than == 0 ? "" : std::to_string(not_older_than));
  co_return objects;
}

base::Task<Json> read_whole_object(kube::Client& hub, const Json& named) {
  kube::Request request{.path = place_on_hub(named)};
  const kube::Reply reply = co_await send_to_hub(hub, std::move(request));
  if (reply.not_found()) co_return Json();
  Json whole = reply.json();
  base::erase(whole, {"metadata", "managedFields"});
  base::ensure(whole, {"spec"});
  co_return whole;
}

base::Task<std::map<std::string, policy::Holdings>> read_hub_holdings(kube::Client& hub,
                                                                      std::vector<std::string> clusters,
                                                                      std::string set) {
  std::map<std::string, policy::Holdings> held;
  for (const auto& cluster : clusters) {
    const policy::HubObjects works = co_await read_hub_works(hub, work::execution_space(cluster));
    held[cluster] = policy::holdings_of(works, set);
  }
  co_return held;
}

base::Task<> visit_published_works(kube::Client& hub, bool with_members, std::function<void(const Json&)> each) {
  kube::Selection all{
      .path = hub_path(work::kApiVersion, "Work"), .labels = std::string(policy::kPublishedSet), .metadata_only = true};
  if (!with_members) {
    all.labels += fmt::format(",!{}", work::kMemberOf);
    all.not_older_than = "0";
  }
  co_await list_on_hub(hub, "Work", all, std::move(each));
}

base::Task<bool> lacks_namespace(kube::Client& hub, std::string name) {
  kube::Request request{.path = hub_path("v1", "Namespace", "", name)};
  const kube::Reply reply = co_await send_to_hub(hub, std::move(request));
  co_return reply.not_found();
}

base::Task<StepResult> settle_object(kube::Client& hub, Json on_hub, DecideStep decide, bool writes) {
  StepResult result;
  try {
    co_await settle_or_throw(hub, std::move(on_hub), decide, writes, result);
  } catch (const base::Error& error) {
    result.failure = error.what();
    result.hub_unavailable = kube::is_transient(error);
  }
  co_return result;
}

Json take_from(policy::HubObjects& objects, const kube::ObjectKey& key) {
  auto node = objects.extract(key);
  return node.empty() ? Json() : std::move(node.mapped());
}

base::Task<> side_by_side(std::size_t count, std::function<base::Task<bool>()> turn) {
  Loops loops{.turn = std::move(turn), .running = count};
  for (std::size_t i = 0; i < count; ++i) base::spawn(run_loop(loops));
  if (count > 0) co_await loops.all_done.wait();
  if (loops.failure) std::rethrow_exception(loops.failure);
}

}  // namespace hub
