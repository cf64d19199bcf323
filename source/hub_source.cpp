#include "source/hub_source.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kube/protobuf.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace source {

using base::Json;

// A server compresses only a large page.
constexpr int kMetadataPage = 2000;
constexpr base::Duration kRestAfterAForbiddenPatch = std::chrono::hours(1);

std::optional<Json> with_finalizer(const Json& stored, const Json& now, bool present) {
  const auto generation = [](const Json& work) { return base::integer(work, {"metadata", "generation"}); };
  if (kube::uid_of(now) != kube::uid_of(stored) || generation(now) != generation(stored) ||
      kube::has_finalizer(now, work::kFinalizer) == present || kube::is_terminating(now) == present) {
    return std::nullopt;
  }
  Json work =
      base::Object{{"apiVersion", work::kApiVersion}, {"kind", "Work"}, {"metadata", base::at(now, {"metadata"})}};
  base::erase(work, {"metadata", "managedFields"});
  base::Array finalizers = base::items(now, {"metadata", "finalizers"});
  finalizers.erase(std::remove(finalizers.begin(), finalizers.end(), Json(work::kFinalizer)), finalizers.end());
  if (present) finalizers.emplace_back(work::kFinalizer);
  // A write that takes the last finalizer off deletes the Work and is not stored, so the manifests need not travel.
  base::ensure(work, {"spec"}) = finalizers.empty() ? Json(base::Object()) : base::at(stored, {"spec"});
  base::ensure(work, {"metadata", "finalizers"}) = std::move(finalizers);
  // What lies deeper was cut off when it was read. Once the Work is being deleted that no longer matters.
  if (present && base::too_deep(work)) base::fail("it is nested deeper than the limit of {}", base::kMaxDepth);
  return work;
}

HubSource::HubSource(kube::Client& hub, std::string_view cluster, int slots)
    : hub_(hub),
      ns_(work::execution_space(cluster)),
      free_slots_(slots),
      fetcher_(
          hub, path(), [this](kube::Change change, const Json& work) { handlers_.watch.changed(change, work); },
          [this] { handlers_.fetched(); }) {}

std::string HubSource::path(std::string_view name) const {
  return kube::api_path(work::kApiVersion, "works", ns_, name);
}

void HubSource::follow(Handlers handlers) {
  handlers_ = std::move(handlers);
  kube::WatchHandlers own = handlers_.watch;
  own.list_started = [this] {
    listed_ = 0;
    fetcher_.list_started();
    handlers_.watch.list_started();
  };
  own.changed = [this](kube::Change change, const Json& work) { see(change, work); };
  own.list_finished = [this] {
    fetcher_.list_finished(listed_);
    handlers_.watch.list_finished();
  };
  watch_.emplace(hub_,
                 kube::Selection{.path = path(), .metadata_only = true, .vital = true, .page_size = kMetadataPage},
                 std::move(own));
}

void HubSource::see(kube::Change change, const Json& work) {
  const auto name = kube::name_of(work);
  if (change == kube::Change::listed) ++listed_;
  if (const auto writing = postponed_.find(name); writing != postponed_.end()) {
    if (change == kube::Change::updated) return writing->second.push_back(kube::keep(work));
    writing->second.clear();
  }
  if (change != kube::Change::deleted && !is_whole(work) && handlers_.needs_whole(change, work))
    return fetcher_.want(change, work);
  handlers_.watch.changed(change, work);
  if (change != kube::Change::updated || is_whole(work)) fetcher_.forget(name);
}

// On its own turn, so that the writer has taken note of the reply first.
base::Task<> HubSource::see_postponed(std::string name) {
  auto events = postponed_.extract(name);
  if (events.empty()) co_return;
  for (const Json& event : events.mapped()) see(kube::Change::updated, event);
}

void HubSource::relist() {
  if (watch_) watch_->relist();
}

base::Task<> HubSource::list_once(std::function<void(const Json&)> each) {
  kube::Selection works{.path = path()};
  const kube::Reply reply = co_await kube::list(hub_, std::move(works), std::move(each));
  if (!reply.ok()) base::fail("cannot list the Works on the hub: {}", reply.problem());
}

base::Task<kube::Reply> HubSource::send(kube::Request request) {
  while (free_slots_ == 0) {
    if (stalled_) co_return kube::Reply{.failure = "the hub is slow to answer"};
    const bool freed = co_await freed_.wait_for(std::chrono::seconds(2));
    stalled_ = !freed;
  }
  --free_slots_;
  const kube::Reply reply = co_await hub_.send(std::move(request));
  ++free_slots_;
  stalled_ = false;
  freed_.notify_one();
  co_return reply;
}

base::Task<std::string> HubSource::write_status(const std::string& name, const std::string& version,
                                                const Json& status) {
  // A CRD's status endpoint takes nothing else from the body, so the manifests need not travel. A patch would make the
  // hub encode and decode them.
  kube::Request request{
      .method = "PUT",
      .path = path(name) + "/status",
      .body = fmt::format(
          R"({{"apiVersion":"{}","kind":"Work","metadata":{{"name":{},"resourceVersion":{}}},"status":{}}})",
          work::kApiVersion, base::to_json(Json(name)), base::to_json(Json(version)), base::to_json(status)),
      .accept = kube::media::kProtobufMetadata};
  postponed_.try_emplace(name);
  const kube::Reply reply = co_await send(std::move(request));
  base::spawn(see_postponed(name));
  if (reply.lost_race() || reply.object_missing()) co_return "";
  reply.require_ok();
  co_return std::string(kube::version_in_protobuf(reply.body));
}

// A patch spares the link the manifests, but `karmadactl register` grants no right to it.
base::Task<kube::Reply> HubSource::write_finalizers(std::string path, const Json& work) {
  kube::Request request{.method = "PATCH", .path = std::move(path), .accept = kube::media::kProtobufMetadata};
  if (base::Clock::now() >= next_patch_) {
    kube::Request patch = request;
    const base::Object metadata{{"resourceVersion", kube::version_of(work)},
                                {"finalizers", base::at(work, {"metadata", "finalizers"})}};
    patch.body = base::to_json(base::Object{{"metadata", metadata}});
    patch.content_type = kube::media::kMergePatch;
    const kube::Reply reply = co_await send(std::move(patch));
    if (!reply.forbidden()) co_return reply;
    next_patch_ = base::Clock::now() + kRestAfterAForbiddenPatch;
  }
  request.method = "PUT";
  request.body = base::to_json(work);
  co_return co_await send(std::move(request));
}

base::Task<> HubSource::set_finalizer(const Json& stored, bool present) {
  const std::string own_path = path(kube::name_of(stored));
  for (int tries = 0; tries < 5; ++tries) {
    kube::Request read{.path = own_path, .accept = kube::media::kMetadata};
    kube::Reply reply = co_await send(std::move(read));
    if (reply.object_missing()) co_return;
    const auto work = with_finalizer(stored, reply.json(), present);
    if (!work) co_return;
    reply = co_await write_finalizers(own_path, *work);
    if (reply.object_missing()) co_return;
    if (!reply.lost_race()) co_return reply.require_ok();
  }
  base::fail("it keeps changing on the hub faster than its finalizer can be written");
}

}  // namespace source
