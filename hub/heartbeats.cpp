#include "hub/heartbeats.hpp"

#include "hub/reading.hpp"
#include "kube/object.hpp"
#include "kube/watch.hpp"
#include "work/keys.hpp"

namespace hub {

void Heartbeats::see(const base::Json& lease, base::WallTime now, bool fresh) {
  const auto written = base::parse_timestamp(base::text(lease, {"spec", "renewTime"}));
  if (!written) return;
  const auto [entry, is_first] = by_cluster_.try_emplace(std::string(kube::name_of(lease)));
  Heartbeat& heartbeat = entry->second;
  if (!is_first && heartbeat.written == *written) return;
  heartbeat = {*written, written, std::chrono::seconds(base::integer(lease, {"spec", "leaseDurationSeconds"}))};
  const bool is_ahead = *written > now + std::max(heartbeat.duration, std::chrono::seconds(2));
  if (is_ahead) heartbeat.believed.reset();
  if (fresh || (is_ahead && !is_first)) heartbeat.believed = now;
}

bool Heartbeats::is_connected(std::string_view cluster, base::WallTime now) const {
  const auto found = by_cluster_.find(cluster);
  return found != by_cluster_.end() && found->second.believed && now < *found->second.believed + found->second.duration;
}

std::optional<base::WallTime> Heartbeats::last_seen(std::string_view cluster) const {
  const auto found = by_cluster_.find(cluster);
  if (found == by_cluster_.end()) return std::nullopt;
  return found->second.believed.value_or(found->second.written);
}

base::Duration Heartbeats::time_to_tell(std::string_view cluster) const {
  const auto found = by_cluster_.find(cluster);
  if (found == by_cluster_.end() || found->second.believed) return base::Duration(0);
  // Agents renew after a quarter of the duration.
  return std::min<base::Duration>(base::Duration(found->second.duration) / 3, std::chrono::seconds(20));
}

void HubClock::set_by(const kube::Reply& reply) {
  const auto hubs = reply.server_time();
  if (!hubs) return;
  lead_ = *hubs - base::wall_now();
  // The header has whole seconds and took a while to arrive, so a small difference is none.
  if (std::chrono::abs(lead_) < std::chrono::seconds(3)) lead_ = {};
}

kube::Selection cluster_leases() {
  return {.path = hub_path("coordination.k8s.io/v1", "Lease", work::kClusterLeaseNamespace)};
}

base::Task<> read_heartbeats(kube::Client& hub, Heartbeats& heartbeats, HubClock& clock) {
  std::vector<base::Json> leases;
  const kube::ItemHandler keep = [&](const base::Json& lease) {
    base::erase(leases.emplace_back(kube::keep(lease)), {"metadata", "managedFields"});
  };
  const kube::Reply reply = co_await list_on_hub(hub, "Lease", cluster_leases(), keep);
  clock.set_by(reply);
  for (const auto& lease : leases) heartbeats.see(lease, clock.now());
}

std::string describe_last_seen(std::optional<base::WallTime> seen, base::WallTime now) {
  if (!seen) return "never";
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now - *seen).count();
  if (seconds < -60) return "in the future; check its clock";
  // As in kubectl, a unit is used from two of it.
  for (const auto& [length, unit] : {std::pair(86400, 'd'), std::pair(3600, 'h'), std::pair(60, 'm')}) {
    if (seconds / length >= 2) return fmt::format("{}{} ago", seconds / length, unit);
  }
  return fmt::format("{}s ago", std::max<std::int64_t>(seconds, 0));
}

}  // namespace hub
