#include "hub/fleet_view.hpp"

#include "kube/object.hpp"
#include "status/slice_report.hpp"
#include "work/names.hpp"

namespace hub {

void FleetView::see_cluster(const base::Json& cluster) {
  std::optional<bool> reached;
  if (base::text(cluster, {"spec", "syncMode"}) == "Push")
    reached = base::text(kube::condition(cluster, "Ready"), {"status"}) == "True";
  clusters_[std::string(kube::name_of(cluster))] = reached;
}

void FleetView::forget_cluster(const base::Json& cluster) { clusters_.erase(std::string(kube::name_of(cluster))); }

void FleetView::see_work(const base::Json& work) {
  // It carries a report from the site, and is suspended for good.
  if (status::is_slice_report(work)) return forget_work(work);
  Rollout rollout = rollout_of(work);
  SeenWork& seen = works_[std::string(kube::namespace_of(work))][std::string(kube::name_of(work))];
  seen.state = rollout.state;
  if (detailed_) seen.details = std::make_unique<Details>(Details{describe_objects(work), std::move(rollout.cause)});
}

void FleetView::forget_work(const base::Json& work) {
  if (const auto site = works_.find(kube::namespace_of(work)); site != works_.end())
    site->second.erase(std::string(kube::name_of(work)));
}

std::vector<std::string> FleetView::cluster_names() const {
  std::vector<std::string> names;
  names.reserve(clusters_.size());
  for (const auto& [name, reached] : clusters_) names.push_back(name);
  return names;
}

base::Json FleetView::report(const Heartbeats& heartbeats, base::WallTime now) const {
  static const SeenWorks none;
  base::Array clusters;
  for (const auto& [name, reached] : clusters_) {
    const auto seen = heartbeats.last_seen(name);
    base::Object entry{{"name", name},
                       {"connected", reached.value_or(heartbeats.is_connected(name, now))},
                       {"lastSeen", seen ? base::Json(base::timestamp(*seen)) : base::Json()}};
    const auto works = works_.find(work::execution_space(name));
    add_works(entry, works != works_.end() ? works->second : none);
    clusters.push_back(std::move(entry));
  }
  base::Json whole;
  base::ensure(whole, {"clusters"}) = std::move(clusters);
  return whole;
}

void FleetView::add_works(base::Object& entry, const SeenWorks& works) const {
  std::array<std::int64_t, kRolloutStates.size()> counts{};
  base::Array details;
  for (const auto& [name, seen] : works) {
    const auto state = static_cast<std::size_t>(seen.state);
    ++counts.at(state);
    if (!seen.details) continue;
    details.push_back(base::Object{{"name", name},
                                   {"objects", seen.details->objects},
                                   {"state", kRolloutStates.at(state)},
                                   {"cause", seen.details->cause}});
  }
  base::Object numbers{{"total", works.size()}};
  for (std::size_t state = 0; state < counts.size(); ++state) numbers[kRolloutStates.at(state)] = counts.at(state);
  entry["works"] = std::move(numbers);
  if (detailed_) entry["details"] = std::move(details);
}

}  // namespace hub
