#include "hub/readiness_wait.hpp"

#include <list>

#include "base/duration.hpp"
#include "base/text.hpp"
#include "hub/heartbeats.hpp"
#include "hub/reading.hpp"
#include "hub/rollout.hpp"
#include "kube/watch.hpp"
#include "policy/sharing.hpp"

namespace hub {
namespace {

// 0 if any spec will do: another set may change a Namespace that it shares.
std::uint64_t published_spec_of(const base::Json& work) {
  if (!kube::annotation(work, policy::kSharedBy).empty()) return 0;
  return base::parse_as<std::uint64_t>(policy::published_hash(work), 16).value_or(0);
}

}  // namespace

void ReadinessWait::expect(std::string_view cluster, const base::Json& work) {
  Site& site = sites_[std::string(kube::namespace_of(work))];
  site.cluster = cluster;
  const Expected expected{.spec = published_spec_of(work)};
  if (!site.works.insert_or_assign(std::string(kube::name_of(work)), expected).second) return;
  ++total_;
  ++pending_;
}

void ReadinessWait::set_arrived(Expected& expected, bool arrived) {
  if (std::exchange(expected.arrived, arrived) != arrived) arrived ? --pending_ : ++pending_;
  std::string().swap(expected.why_not);
}

void ReadinessWait::see(const base::Json& work, bool deleted) {
  const auto site = sites_.find(kube::namespace_of(work));
  if (site == sites_.end()) return;
  const auto found = site->second.works.find(kube::name_of(work));
  if (found == site->second.works.end()) return;
  Expected& expected = found->second;
  Rollout rollout = rollout_of(work);
  // Or a rollback from another terminal would pass for this release, which would then go on to the next ring.
  if (const auto spec = published_spec_of(work); spec != 0 && expected.spec != 0 && spec != expected.spec)
    rollout = {.cause = "another publish has changed it since"};
  if (deleted) rollout = {.cause = "it has been deleted from the hub since"};
  set_arrived(expected, rollout.arrived);
  if (!rollout.arrived) expected.why_not = fmt::format("{}: {}", describe_objects(work), rollout.cause);
}

void ReadinessWait::forget(std::string_view ns) {
  const auto [first, last] = ns.empty() ? std::pair(sites_.begin(), sites_.end()) : sites_.equal_range(ns);
  for (auto site = first; site != last; ++site) {
    for (auto& [name, expected] : site->second.works) set_arrived(expected, false);
  }
}

std::string ReadinessWait::progress() const {
  const auto is_done = [](const auto& site) {
    return std::ranges::all_of(site.second.works, [](const auto& each) { return each.second.arrived; });
  };
  return fmt::format("{} of {} Works ready, {} of {} sites complete", total_ - pending_, total_,
                     std::ranges::count_if(sites_, is_done), sites_.size());
}

base::Task<bool> ReadinessWait::wait(kube::Client& hub, base::Duration longest, PublishOutput& output) {
  const auto deadline = base::Clock::now() + longest;
  std::set<std::string> namespaces;
  for (const auto& [ns, site] : sites_) namespaces.insert(ns);
  const auto selections = work_selections(namespaces, std::string(policy::kPublishedSet));
  std::string failure;
  bool refused = false;
  std::list<kube::Watch> watches;
  auto next_namespace = namespaces.begin();
  for (kube::Selection selection : selections) {
    const std::string ns = selections.size() == namespaces.size() ? *next_namespace++ : "";
    selection.vital = true;
    watches.emplace_back(
        hub, std::move(selection),
        kube::WatchHandlers{.list_started = [this, ns] { forget(ns); },
                            .changed = [this](kube::Change change,
                                              const base::Json& work) { see(work, change == kube::Change::deleted); },
                            .current =
                                [&](bool current) {
                                  if (current && !refused) failure.clear();
                                },
                            .failed =
                                [&](const kube::Reply& reply) {
                                  if (!refused) failure = reply.problem();
                                  refused |= reply.forbidden();
                                }});
  }
  while (pending_ > 0 && !refused && base::Clock::now() < deadline) {
    const auto left = std::chrono::ceil<std::chrono::seconds>(deadline - base::Clock::now());
    output.show_progress(fmt::format("{}, {} left", progress(), base::format_duration(left)));
    co_await base::sleep(std::chrono::milliseconds(100));
  }
  watches.clear();
  if (pending_ == 0) {
    output.say(progress());
    co_return true;
  }
  if (refused) base::fail("cannot wait for the Works: {}", failure);
  co_await name_the_pending(hub, failure, output);
  output.fail(fmt::format("not ready after {}: {}", base::format_duration(longest), progress()));
  co_return false;
}

base::Task<> ReadinessWait::name_the_pending(kube::Client& hub, std::string hub_failure, PublishOutput& output) const {
  Heartbeats heartbeats;
  HubClock clock;
  bool has_leases = hub_failure.empty();
  try {
    if (has_leases) co_await read_heartbeats(hub, heartbeats, clock);
  } catch (const base::Error&) {
    // Publishing needs no right to read Leases, and the Works' own causes stand without them.
    has_leases = false;
  }
  if (!hub_failure.empty()) output.fail("what follows may be out of date, since the hub fails: " + hub_failure);
  for (const auto& [ns, site] : sites_) {
    const bool is_away = has_leases && !heartbeats.is_connected(site.cluster, clock.now()) &&
                         heartbeats.time_to_tell(site.cluster).count() == 0;
    const std::string absence = is_away ? " (not connected, last seen " +
                                              describe_last_seen(heartbeats.last_seen(site.cluster), clock.now()) + ")"
                                        : "";
    for (const auto& [name, expected] : site.works) {
      if (expected.arrived) continue;
      output.fail(fmt::format(
          "{}{}: {}", site.cluster, absence,
          expected.why_not.empty() ? fmt::format("Work {}: the hub has not shown it", name) : expected.why_not));
    }
  }
}

}  // namespace hub
