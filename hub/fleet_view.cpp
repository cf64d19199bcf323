#include "hub/fleet_view.hpp"

#include <numeric>

#include "kube/object.hpp"
#include "status/slice_report.hpp"
#include "work/names.hpp"

namespace hub {
namespace {

void add_sums(base::Json& whole) {
  std::map<std::pair<std::string, std::string>, std::int64_t> releases;
  std::map<std::string, std::int64_t> versions;
  for (const base::Json& cluster : base::items(whole, {"clusters"})) {
    ++versions[std::string(base::text(cluster, {"agentVersion"}))];
    for (const base::Json& each : base::items(cluster, {"releases"}))
      ++releases[{std::string(base::text(each, {"set"})), std::string(base::text(each, {"running"}))}];
  }
  base::ensure(whole, {"releases"}).emplace_array();
  for (const auto& [key, sites] : releases)
    base::ensure(whole, {"releases"})
        .get_array()
        .emplace_back(base::Object{{"set", key.first}, {"running", key.second}, {"sites", sites}});
  auto& agents = base::ensure(whole, {"agents"}).emplace_array();
  for (const auto& [version, sites] : versions)
    agents.emplace_back(base::Object{{"version", version}, {"sites", sites}});
}

}  // namespace

void FleetView::see_cluster(const base::Json& cluster) {
  std::optional<bool> reached;
  if (base::text(cluster, {"spec", "syncMode"}) == "Push")
    reached = base::text(kube::condition(cluster, "Ready"), {"status"}) == "True";
  clusters_[std::string(kube::name_of(cluster))] = {reached,
                                                    std::string(base::text(cluster, {"status", "agentVersion"}))};
}

void FleetView::forget_cluster(const base::Json& cluster) { clusters_.erase(std::string(kube::name_of(cluster))); }

void FleetView::see_work(const base::Json& work) {
  // It carries a report from the site, and is suspended for good.
  if (status::is_slice_report(work)) return forget_work(work);
  Space& space = spaces_[std::string(kube::namespace_of(work))];
  if (const auto set = release::set_listed_by(work); !set.empty()) {
    Listing listing = Listing::of(work);
    SeenList seen{.verdict = listing.verdict(), .history = detailed_ ? std::move(listing.history) : base::Array()};
    const bool is_unheard_of = !listing.report && !listing.agent_ignores_lists;
    if (listing.list && (seen.verdict.all_as_listed || is_unheard_of)) {
      Counts& counts = seen.members.emplace();
      const auto suspended = std::ssize(listing.list->suspended);
      counts.at(static_cast<std::size_t>(RolloutState::held)) = suspended;
      counts.at(static_cast<std::size_t>(is_unheard_of ? RolloutState::behind : RolloutState::ready)) =
          std::ssize(listing.list->members) - suspended;
    }
    if (listing.agent_ignores_lists) seen.list = std::move(listing.list);
    space.lists[std::string(set)] = std::move(seen);
    return;
  }
  Rollout rollout = rollout_of(work);
  SeenWork& seen = space.works[std::string(kube::name_of(work))];
  seen.state = rollout.state;
  if (detailed_) seen.details = std::make_unique<Details>(Details{describe_objects(work), std::move(rollout.cause)});
}

void FleetView::forget_work(const base::Json& work) {
  const auto space = spaces_.find(kube::namespace_of(work));
  if (space == spaces_.end()) return;
  space->second.works.erase(std::string(kube::name_of(work)));
  space->second.lists.erase(std::string(release::set_listed_by(work)));
}

std::vector<std::string> FleetView::cluster_names() const {
  std::vector<std::string> names;
  names.reserve(clusters_.size());
  for (const auto& [name, cluster] : clusters_) names.push_back(name);
  return names;
}

bool FleetView::count_members_by_lists(std::string_view cluster) {
  const auto found = spaces_.find(work::execution_space(cluster));
  // A first publish that was interrupted leaves members and no list.
  if (found == spaces_.end()) return false;
  return found->second.is_counted_by_lists =
             std::ranges::all_of(found->second.lists, [](const auto& each) { return each.second.members.has_value(); });
}

base::Json FleetView::report(const Heartbeats& heartbeats, base::WallTime now) const {
  static const Space none;
  base::Array clusters;
  for (const auto& [name, cluster] : clusters_) {
    const auto seen = heartbeats.last_seen(name);
    base::Object entry{{"name", name},
                       {"connected", cluster.reached.value_or(heartbeats.is_connected(name, now))},
                       {"lastSeen", seen ? base::Json(base::timestamp(*seen)) : base::Json()},
                       {"agentVersion", cluster.agent_version}};
    const auto found = spaces_.find(work::execution_space(name));
    const Space& space = found != spaces_.end() ? found->second : none;
    add_works(entry, space);
    add_releases(entry, space);
    clusters.push_back(std::move(entry));
  }
  base::Json whole;
  base::ensure(whole, {"clusters"}) = std::move(clusters);
  add_sums(whole);
  return whole;
}

void FleetView::add_releases(base::Object& entry, const Space& space) const {
  const auto rollout_of_member = [&](const release::Member& member) -> Rollout {
    const auto found = space.works.find(member.work);
    if (found == space.works.end()) return {.cause = fmt::format("Work {} is not on the hub", member.work)};
    const auto& [state, details] = found->second;
    return {state, details
                       ? fmt::format("{}: {}", details->objects, details->cause)
                       : fmt::format("Work {} is {}", member.work, kRolloutStates.at(static_cast<std::size_t>(state)))};
  };
  auto& releases = entry["releases"].emplace_array();
  for (const auto& [set, seen] : space.lists) {
    const release::Report verdict = seen.list ? judge_by_members(*seen.list, rollout_of_member) : seen.verdict;
    base::Object shown{{"set", set},
                       {"running", verdict.running},
                       {"wanted", verdict.wanted},
                       {"state", verdict.state_name()},
                       {"cause", verdict.cause}};
    if (detailed_) shown["history"] = with_newest_state(seen.history, verdict.state_name());
    releases.push_back(std::move(shown));
  }
}

void FleetView::add_works(base::Object& entry, const Space& space) const {
  Counts counts{};
  for (const auto& [set, seen] : space.lists) {
    if (space.is_counted_by_lists && seen.members)
      std::ranges::transform(counts, *seen.members, counts.begin(), std::plus());
  }
  base::Array details;
  for (const auto& [name, seen] : space.works) {
    const auto state = static_cast<std::size_t>(seen.state);
    ++counts.at(state);
    if (!seen.details) continue;
    details.push_back(base::Object{{"name", name},
                                   {"objects", seen.details->objects},
                                   {"state", kRolloutStates.at(state)},
                                   {"cause", seen.details->cause}});
  }
  base::Object numbers{{"total", std::reduce(counts.begin(), counts.end())}};
  for (std::size_t state = 0; state < counts.size(); ++state) numbers[kRolloutStates.at(state)] = counts.at(state);
  entry["works"] = std::move(numbers);
  if (detailed_) entry["details"] = std::move(details);
}

}  // namespace hub
