#include "status/cluster_lease.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kube/object.hpp"
#include "kube/protobuf.hpp"
#include "work/keys.hpp"

namespace status {
namespace {

using base::Json;

constexpr base::Duration kRenewalTimeout = std::chrono::seconds(10);
constexpr base::Duration kShortestRenewalInterval{100};

// A renewal in half the bytes of its JSON, by the field numbers of Kubernetes' generated.proto files. Empty if someone
// has added to the Lease's metadata.
std::string as_protobuf(const Json& lease, base::WallTime renewed_at) {
  using kube::protobuf_field;
  const base::Array& owners = base::items(lease, {"metadata", "ownerReferences"});
  if (base::fields(lease, {"metadata"}).size() != 3 || owners.size() != 1) return {};
  const std::string owner =
      protobuf_field(1, kube::kind_of(owners[0])) + protobuf_field(3, base::text(owners[0], {"name"})) +
      protobuf_field(4, base::text(owners[0], {"uid"})) + protobuf_field(5, kube::api_version_of(owners[0]));
  const std::string metadata =
      protobuf_field(1, kube::name_of(lease)) + protobuf_field(6, kube::version_of(lease)) + protobuf_field(13, owner);
  const auto seconds = std::chrono::floor<std::chrono::seconds>(renewed_at);
  const std::string time = protobuf_field(1, seconds.time_since_epoch().count()) +
                           protobuf_field(2, std::chrono::nanoseconds(renewed_at - seconds).count());
  const std::string spec = protobuf_field(1, base::text(lease, {"spec", "holderIdentity"})) +
                           protobuf_field(2, base::integer(lease, {"spec", "leaseDurationSeconds"})) +
                           protobuf_field(4, time);
  return kube::protobuf_object(protobuf_field(1, metadata) + protobuf_field(2, spec));
}

}  // namespace

base::WallTime next_renew_time(base::WallTime last, base::WallTime now) {
  return std::max(now, last + std::chrono::milliseconds(1));
}

ClusterLease::ClusterLease(kube::Client& hub, Options options)
    : hub_(hub),
      options_(std::move(options)),
      interval_(std::max(std::chrono::duration_cast<base::Duration>(options_.duration * options_.renew_fraction),
                         kShortestRenewalInterval)) {}

void ClusterLease::set_cluster_uid(std::string_view uid) {
  cluster_uid_ = uid;
  owned_.notify_all();
}

base::Task<> ClusterLease::run() {
  for (;;) {
    while (cluster_uid_.empty()) co_await owned_.wait();
    const bool renewed = co_await retry_.attempt(renew());
    if (!renewed) metadata_ = nullptr;
    if (renewed) co_await base::sleep(interval_ + base::jittered(interval_ * 2 / 25) - interval_ / 25);
  }
}

base::Task<bool> ClusterLease::renew() {
  if (!options_.may_write()) co_return false;
  if (metadata_.is_null()) {
    const bool undisputed = co_await read();
    if (!undisputed || !options_.may_write() || cluster_uid_.empty()) co_return false;
  }
  const bool exists = !base::text(metadata_, {"resourceVersion"}).empty();
  accounted_for_[1] = renewed_at_ = next_renew_time(renewed_at_, base::wall_now());
  // A write that does not conflict changes only the version, and protobuf is the shortest reply that tells it.
  const bool lean = exists && base::find(metadata_, {"managedFields"}) == nullptr;
  const Json lease = renewal();
  const std::string packed = lean ? as_protobuf(lease, renewed_at_) : "";
  kube::Request request{.method = exists ? "PUT" : "POST",
                        .path = kube::lease_path(work::kClusterLeaseNamespace, exists ? options_.cluster : ""),
                        .body = packed.empty() ? base::to_json(lease) : packed,
                        .content_type = packed.empty() ? kube::media::kJson : kube::media::kProtobuf,
                        .accept = lean ? kube::media::kProtobufMetadata : kube::media::kMetadata};
  const kube::Reply reply = co_await send(std::move(request));
  if (reply.lost_race() || (exists && reply.not_found())) co_return false;
  if (reply.not_found()) base::fail("the hub has no namespace {}; create it there", work::kClusterLeaseNamespace);
  reply.require_ok();
  if (lean) base::ensure(metadata_, {"resourceVersion"}) = kube::version_in_protobuf(reply.body);
  // A hub that answers in another encoding is read afresh before the next renewal.
  if (!lean || base::text(metadata_, {"resourceVersion"}).empty())
    metadata_ = lean ? Json() : base::at(reply.json(), {"metadata"});
  accounted_for_[0] = renewed_at_;
  seen_ = true;
  co_return true;
}

base::Task<bool> ClusterLease::read() {
  kube::Request request{.path = kube::lease_path(work::kClusterLeaseNamespace, options_.cluster)};
  const kube::Reply reply = co_await send(std::move(request));
  const Json lease = reply.not_found() ? Json() : reply.json();
  metadata_ = base::fields(lease, {"metadata"});
  const auto renewed_at = base::parse_timestamp(base::text(lease, {"spec", "renewTime"}));
  // A renewal that the hub acknowledged is gone. Once its revision has caught up, a watch would not notice.
  if (seen_ && (!renewed_at || *renewed_at < accounted_for_[0])) {
    base::log::warn("the hub has lost a renewal of the cluster's Lease, as after a restore; listing everything again");
    hub_.doubt_history();
  }
  if (!renewed_at) {
    seen_ = false;
    co_return true;
  }
  const bool contested = seen_ && std::ranges::count(accounted_for_, *renewed_at) == 0;
  seen_ = true;
  accounted_for_[0] = *renewed_at;
  renewed_at_ = std::max(renewed_at_, *renewed_at);
  if (contested && options_.on_contested) options_.on_contested();
  co_return !contested;
}

base::Task<kube::Reply> ClusterLease::send(kube::Request request) {
  request.timeout = kRenewalTimeout;
  request.heartbeat = true;
  return hub_.send(std::move(request));
}

// This is most of the hub's traffic at rest, so it holds nothing that the server can tell from the URL.
Json ClusterLease::renewal() const {
  base::Object metadata{{"name", options_.cluster}};
  for (const std::string_view key : {"resourceVersion", "labels", "annotations", "finalizers"}) {
    if (const Json* value = base::find(metadata_, {key})) metadata[key] = *value;
  }
  // One empty entry makes the server drop its record of who set which field, and keep none from then on.
  if (base::find(metadata_, {"managedFields"}) != nullptr)
    metadata["managedFields"].emplace_array().emplace_back(base::Object());

  auto& owners = metadata["ownerReferences"].emplace_array();
  for (const auto& owner : base::items(metadata_, {"ownerReferences"})) {
    // The hub would collect a Lease that an earlier Cluster of this name owns.
    if (kube::kind_of(owner) != "Cluster") owners.push_back(owner);
  }
  owners.emplace_back(base::Object{{"apiVersion", work::kClusterApiVersion},
                                   {"kind", "Cluster"},
                                   {"name", options_.cluster},
                                   {"uid", cluster_uid_}});

  base::Object spec{{"holderIdentity", options_.cluster},
                    {"leaseDurationSeconds", std::chrono::ceil<std::chrono::seconds>(options_.duration).count()},
                    {"renewTime", base::micro_timestamp(renewed_at_)}};
  return base::Object{{"metadata", std::move(metadata)}, {"spec", std::move(spec)}};
}

}  // namespace status
