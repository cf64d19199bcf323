#include "source/hub_source.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kube/object.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace source {

using base::Json;

HubSource::HubSource(kube::Client& hub, std::string_view cluster, int slots)
    : hub_(hub), ns_(work::execution_space(cluster)), free_slots_(slots) {}

std::string HubSource::path(std::string_view name) const {
  return kube::api_path(work::kApiVersion, "works", ns_, name);
}

void HubSource::follow(kube::WatchHandlers handlers) {
  watch_.emplace(hub_, kube::Selection{.path = path(), .vital = true}, std::move(handlers));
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
      .accept = kube::media::kMetadata};
  const kube::Reply reply = co_await send(std::move(request));
  if (reply.lost_race() || reply.object_missing()) co_return "";
  co_return std::string(kube::version_of(reply.json()));
}

base::Task<Json> HubSource::set_finalizer(const std::string& name, const std::string& uid, bool present) {
  kube::Reply reply;
  for (int tries = 0; tries < 5; ++tries) {
    kube::Request read{.path = path(name)};
    reply = co_await send(std::move(read));
    if (reply.object_missing()) co_return nullptr;
    reply.require_ok();
    // A Work past the limit on nesting must still be able to go, and by then its spec no longer matters.
    Json work = present ? reply.json() : base::parse_json_clipped(reply.body);
    if (kube::uid_of(work) != uid) co_return nullptr;
    if (kube::has_finalizer(work, work::kFinalizer) == present || kube::is_terminating(work) == present) co_return work;

    base::Array finalizers = base::items(work, {"metadata", "finalizers"});
    finalizers.erase(std::remove(finalizers.begin(), finalizers.end(), Json(work::kFinalizer)), finalizers.end());
    if (present) finalizers.emplace_back(work::kFinalizer);
    base::ensure(work, {"metadata", "finalizers"}) = std::move(finalizers);
    kube::Request write{.method = "PUT",
                        .path = path(name),
                        .body = base::to_json(work),
                        .accept = present ? kube::media::kJson : kube::media::kMetadata};
    reply = co_await send(std::move(write));
    if (reply.object_missing()) co_return nullptr;
    if (!reply.lost_race()) break;
  }
  co_return reply.json();
}

}  // namespace source
