#include "hub/readiness_wait.hpp"

#include "base/duration.hpp"
#include "base/text.hpp"
#include "hub/heartbeats.hpp"
#include "hub/reading.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace hub {

void ReadinessWait::expect(std::string_view cluster, const release::Digest& release) {
  const Site site{.cluster = std::string(cluster), .release = release, .why_not = "the hub has not shown its list"};
  if (sites_.emplace(work::execution_space(cluster), site).second) ++counts_.at(static_cast<std::size_t>(site.outcome));
}

void ReadinessWait::conclude(Site& site, Outcome outcome, std::string why_not) {
  --counts_.at(static_cast<std::size_t>(std::exchange(site.outcome, outcome)));
  ++counts_.at(static_cast<std::size_t>(outcome));
  site.why_not = std::move(why_not);
}

void ReadinessWait::see(const base::Json& work, bool deleted) {
  const auto found = sites_.find(kube::namespace_of(work));
  if (found == sites_.end()) return;
  Site& site = found->second;
  if (const auto set = release::set_listed_by(work); !set.empty()) {
    if (set == set_) see_list(site, work, deleted);
    return;
  }
  Rollout rollout = deleted ? Rollout{.cause = "it has been deleted from the hub since"} : rollout_of(work);
  rollout.cause = rollout.arrived ? "" : fmt::format("{}: {}", describe_objects(work), rollout.cause);
  site.members[std::string(kube::name_of(work))] = {policy::digest_of(work), std::move(rollout)};
  judge_members(site);
}

void ReadinessWait::see_list(Site& site, const base::Json& work, bool deleted) {
  using State = release::Report::State;
  site.list.reset();
  if (deleted) return conclude(site, Outcome::pending, "its list has been deleted from the hub since");
  Listing listing = Listing::of(work);
  // Or a rollback from another terminal would pass for this release, which would then go on to the next ring.
  if (!listing.list || listing.list->id() != site.release)
    return conclude(site, Outcome::failed, "another publish has replaced the release since");
  if (listing.agent_ignores_lists) {
    needs_members_ = true;
    site.list = std::move(listing.list);
    return judge_members(site);
  }
  const release::Report verdict = listing.verdict();
  if (verdict.state == State::ready) return conclude(site, Outcome::ready, "");
  const bool is_lost = verdict.state == State::failed || verdict.state == State::rolled_back || verdict.needs_new_list;
  conclude(site, is_lost ? Outcome::failed : Outcome::pending,
           fmt::format("{}: {}", verdict.state_name(), verdict.cause));
}

void ReadinessWait::judge_members(Site& site) {
  if (!site.list) return;
  const auto rollout = [&](const release::Member& member) -> Rollout {
    const auto seen = site.members.find(member.work);
    if (seen == site.members.end()) return {.cause = fmt::format("Work {}: the hub has not shown it", member.work)};
    if (seen->second.digest != member.digest)
      return {.cause = fmt::format("Work {} has been changed on the hub since", member.work)};
    const Rollout& said = seen->second.rollout;
    if (said.arrived) return {RolloutState::ready};
    return {said.is_lost ? RolloutState::failed : RolloutState::held, said.cause};
  };
  release::Report verdict = judge_by_members(*site.list, rollout);
  Outcome outcome = verdict.state == release::Report::State::ready ? Outcome::ready : Outcome::pending;
  if (verdict.state == release::Report::State::failed) outcome = Outcome::failed;
  conclude(site, outcome, std::move(verdict.cause));
}

void ReadinessWait::forget(std::string_view ns, bool lists) {
  const auto [first, last] = ns.empty() ? std::pair(sites_.begin(), sites_.end()) : sites_.equal_range(ns);
  for (auto each = first; each != last; ++each) {
    Site& site = each->second;
    lists ? site.list.reset() : site.members.clear();
    lists ? conclude(site, Outcome::pending, "the hub has not shown its list") : judge_members(site);
  }
}

bool ReadinessWait::has_succeeded() const {
  // The margin keeps 1 of 1000 from falling short of 0.1% by a rounding error.
  return !has_failed() &&
         (100 * static_cast<double>(count(Outcome::ready))) + 1e-6 >= percent_ * static_cast<double>(sites_.size());
}

std::string ReadinessWait::progress() const {
  return fmt::format("{} of {} sites ready", count(Outcome::ready), sites_.size());
}

void ReadinessWait::follow(kube::Client& hub, bool lists) {
  std::set<std::string> namespaces;
  for (const auto& [ns, site] : sites_) namespaces.insert(ns);
  const auto selections =
      work_selections(namespaces, lists ? fmt::format("{}={}", work::kReleaseOf, set_)
                                        : fmt::format("{}={},!{}", policy::kPublishedSet, set_, work::kReleaseOf));
  auto next_namespace = namespaces.begin();
  for (kube::Selection selection : selections) {
    const std::string ns = selections.size() == namespaces.size() ? *next_namespace++ : "";
    selection.vital = true;
    ++lists_in_progress_;
    watches_.emplace_back(
        hub, std::move(selection),
        kube::WatchHandlers{
            .list_started = [this, ns, lists] { forget(ns, lists); },
            .changed = [this](kube::Change change,
                              const base::Json& work) { see(work, change == kube::Change::deleted); },
            .list_finished = [this,
                              first = true]() mutable { lists_in_progress_ -= std::exchange(first, false) ? 1 : 0; },
            .current =
                [this](bool current) {
                  if (current && !refused_) hub_failure_.clear();
                },
            .failed =
                [this](const kube::Reply& reply) {
                  if (!refused_) hub_failure_ = reply.problem();
                  refused_ |= reply.forbidden();
                }});
  }
}

base::Task<bool> ReadinessWait::wait(kube::Client& hub, base::Duration longest, PublishOutput& output) {
  const auto deadline = base::Clock::now() + longest;
  follow(hub, true);
  // Until every site has been seen once, one of them may have failed unnoticed.
  const auto is_decided = [this] { return lists_in_progress_ == 0 && (has_failed() || has_succeeded()); };
  for (bool follows_members = false; !is_decided() && !refused_ && base::Clock::now() < deadline;) {
    const auto left = std::chrono::ceil<std::chrono::seconds>(deadline - base::Clock::now());
    output.show_progress(fmt::format("{}, {} left", progress(), base::format_duration(left)));
    co_await base::sleep(std::chrono::milliseconds(100));
    if (needs_members_ && !std::exchange(follows_members, true)) follow(hub, false);
  }
  watches_.clear();
  if (refused_) base::fail("cannot wait for the release: {}", hub_failure_);
  const bool succeeded = is_decided() && has_succeeded();
  if (count(Outcome::ready) < sites_.size()) co_await name_the_others(hub, output);
  if (succeeded) {
    output.say(progress());
  } else if (has_failed()) {
    output.fail(fmt::format("the release has failed at {} of {} sites", count(Outcome::failed), sites_.size()));
  } else {
    output.fail(fmt::format("not ready after {}: {}", base::format_duration(longest), progress()));
  }
  co_return succeeded;
}

base::Task<> ReadinessWait::name_the_others(kube::Client& hub, PublishOutput& output) const {
  Heartbeats heartbeats;
  HubClock clock;
  bool has_leases = hub_failure_.empty();
  try {
    if (has_leases) co_await read_heartbeats(hub, heartbeats, clock);
  } catch (const base::Error&) {
    // Publishing needs no right to read Leases, and the sites' own causes stand without them.
    has_leases = false;
  }
  if (!hub_failure_.empty()) output.warn({"what follows may be out of date, since the hub fails: " + hub_failure_});
  for (const auto& [ns, site] : sites_) {
    if (site.outcome == Outcome::ready) continue;
    const bool is_away = has_leases && !heartbeats.is_connected(site.cluster, clock.now()) &&
                         heartbeats.time_to_tell(site.cluster).count() == 0;
    const std::string absence = is_away ? " (not connected, last seen " +
                                              describe_last_seen(heartbeats.last_seen(site.cluster), clock.now()) + ")"
                                        : "";
    const std::string line = fmt::format("{}{}: {}", site.cluster, absence, site.why_not);
    has_succeeded() ? output.warn({line}) : output.fail(line);
  }
}

}  // namespace hub
