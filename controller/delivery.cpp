#include "controller/delivery.hpp"

#include <algorithm>

#include "apply/blockers.hpp"
#include "base/text.hpp"
#include "controller/placement.hpp"
#include "controller/retirement.hpp"

namespace controller {
namespace {

using apply::Outcome;
using base::Json;
using Placements = std::vector<Placement>;

// A cut connection or a busy server is not the manifest's fault, and is reported only if it goes on.
constexpr int kQuietRetries = 2;
constexpr std::size_t kLongestUnreadyCause = 500;

bool has_failed(const Placement& each) { return each.outcome == Outcome::failed || each.outcome == Outcome::conflict; }

bool any_is(const Placements& placements, Outcome outcome) {
  return std::ranges::count(placements, outcome, &Placement::outcome) > 0;
}

bool has_dropped_objects(const WorkEntry& record) {
  return std::ranges::count(record.objects, false, &InventoryEntry::listed) > 0;
}

void judge_success(Pass& pass, const Placements& placements) {
  const Json& before = status::find_condition(pass.status(), status::kApplied);
  const bool still_recreated =
      base::text(before, {"reason"}) == status::applied(true).reason && !any_is(placements, Outcome::updated);
  pass.record->state = WorkState::applied;
  std::vector<std::string> remarks;
  for (const auto& each : placements) {
    const InventoryEntry* object = pass.record->find(pack(each.manifest->key));
    if (object != nullptr && !object->read_only && !object->memory.remark.empty())
      remarks.push_back(each.manifest->describe() + ": " + object->memory.remark);
  }
  const bool changed =
      pass.set_condition(status::applied(still_recreated || any_is(placements, Outcome::recreated), remarks));
  if ((changed || any_is(placements, Outcome::updated)) && pass.shop.events && pass.shop.events->wants_successes()) {
    pass.raise_on_work(status::kExecution, "SyncSucceed",
                       fmt::format("Sync work({}/{}) to cluster({}) successful.", pass.owner.ns, pass.owner.name,
                                   pass.shop.settings.cluster.name));
  }
}

void judge_failure(Pass& pass, const Placements& placements) {
  std::vector<std::string> problems;
  bool recreating = true;
  for (const auto& each : placements) {
    if (!has_failed(each)) continue;
    problems.push_back(each.manifest->describe() + ": " + each.problem);
    recreating &= each.recreating;
  }
  pass.fail();
  pass.record->state = WorkState::failed;
  const auto condition = status::not_applied(problems, placements.size(), recreating);
  const bool changed = pass.set_condition(condition);
  // A cause that differs at each try, as with a port number in it, must not fill the log.
  if (!pass.is_time_to_remind() && (!changed || pass.record->failures > 2 * kQuietRetries)) return;

  const std::string& cluster = pass.shop.settings.cluster.name;
  base::log::warn("not applied", {{"work", pass.owner.name}, {"cause", condition.message}});
  pass.raise_on_work(status::kExecution, "SyncFailed",
                     fmt::format("Failed to sync work({}/{}) to cluster({}), err: {}", pass.owner.ns, pass.owner.name,
                                 cluster, condition.message));
  for (const auto& each : placements) {
    if (!has_failed(each) || !each.manifest->identified || !pass.shop.events) continue;
    const auto& key = each.manifest->key;
    pass.shop.events->raise({status::about_template(each.manifest->object),
                             each.recreating ? status::kWorkStatus : status::kExecution, "SyncFailed",
                             fmt::format("Failed to create or update resource({}/{}) in member cluster({}): {}", key.ns,
                                         key.name, cluster, each.problem)});
  }
}

// It is about the revision that `Applied` is about.
void judge_readiness(Pass& pass, const Placements& placements) {
  using State = status::Readiness::State;
  const Json& applied = status::find_condition(pass.status(), status::kApplied);
  const bool suspended = pass.record->suspended;
  if (!pass.shop.settings.controllers.work_status || (suspended && base::text(applied, {"status"}) != "True")) return;
  std::vector<status::Readiness> objects;
  for (const auto& each : placements) {
    const InventoryEntry* object = pass.record->find(pack(each.manifest->key));
    status::Readiness readiness = object != nullptr ? object->readiness : status::Readiness();
    if (has_failed(each) && !suspended)
      readiness = {each.lasting ? State::failed : State::progressing,
                   base::shortened(each.problem, kLongestUnreadyCause)};
    if (readiness.state == State::ready || readiness.state == State::unknown) continue;
    objects.push_back({readiness.state, each.manifest->describe() + ": " + readiness.cause});
  }
  const auto condition = status::ready(std::move(objects));
  pass.record->readiness = condition.reason == "Failed" ? State::failed : State::progressing;
  if (condition.holds) pass.record->readiness = State::ready;
  status::put_work_condition(pass.status(), condition, base::integer(applied, {"observedGeneration"}));
}

void write_conditions(Pass& pass, const Placements& placements) {
  WorkEntry& record = *pass.record;
  record.in_conflict = any_is(placements, Outcome::conflict);
  if (!pass.shop.settings.controllers.execution) return;
  const auto dispatching = status::dispatching(record.suspended);
  if (pass.set_condition(dispatching) && pass.shop.events && pass.shop.events->wants_successes()) {
    pass.raise_on_work(status::kExecution, "WorkDispatching", dispatching.message);
  }
  if (record.suspended) {
    record.state = WorkState::suspended;
    if (std::ranges::any_of(placements, &Placement::transient)) pass.fail();
  } else if (std::ranges::any_of(placements, has_failed)) {
    judge_failure(pass, placements);
  } else if (!any_is(placements, Outcome::waiting)) {
    judge_success(pass, placements);
  } else {
    return;
  }
  judge_readiness(pass, placements);
}

void write_entries(Pass& pass, Placements& placements, const Placer& placer) {
  if (!pass.shop.settings.controllers.work_status) return;
  base::Array entries;
  for (auto& each : placements) {
    if (!each.entry.is_null()) entries.push_back(std::move(each.entry));
  }
  // What is dropped but not yet pruned stays listed, so that an agent that lost its store still prunes it.
  for (const auto& object : pass.record->objects) {
    if (const Json& entry = placer.earlier_entry(object.key); !object.listed && !entry.is_null())
      entries.push_back(entry);
  }
  if (entries.empty()) {
    base::erase(pass.status(), {"manifestStatuses"});
  } else {
    base::ensure(pass.status(), {"manifestStatuses"}) = std::move(entries);
  }
}

void note_what_was_judged(WorkEntry& record, const Placements& placements) {
  for (const auto& each : placements) {
    InventoryEntry* object = each.reported_version ? record.find(pack(each.manifest->key)) : nullptr;
    if (object == nullptr || !each.reported_version) continue;
    object->reported_version = *each.reported_version;
    object->settled = each.settled;
    object->wholly_ours = each.wholly_ours;
    if (object->observed_version == 0) object->observed_version = object->reported_version;
  }
}

// Names them in the failures. Gives those to prune first, which is only done if then nothing else is left to fail.
base::Task<std::set<std::string>> find_blockers(Pass& pass, Placements& placements) {
  std::vector<kube::ObjectKey> dropped;
  for (const auto& object : pass.record->objects) {
    if (!object.listed && !object.read_only) dropped.push_back(unpack(object.key));
  }
  std::set<std::string> first;
  bool others_fail = false;
  for (auto& each : placements) {
    if (!has_failed(each)) continue;
    std::optional<apply::Blocker> blocker;
    if (each.outcome == Outcome::failed && each.manifest->problem.empty())
      blocker = co_await apply::find_blocker(pass.shop.member, *each.manifest, each.problem, dropped, pass.owner);
    others_fail |= !blocker || !blocker->prune_first;
    if (!blocker) continue;
    each.problem += "; " + blocker->explanation;
    each.lasting = !blocker->prune_first;
    first.insert(pack(blocker->key));
  }
  co_return others_fail ? std::set<std::string>() : first;
}

void hold_recreations(Pass& pass, const Placements& placements) {
  std::vector<std::string> held;
  for (const auto& each : placements) {
    if (each.held) held.push_back(each.manifest->describe());
  }
  if (held.empty()) return;
  pass.record->held = true;
  pass.set_condition(status::deletion_held(held));
}

}  // namespace

base::Task<> deliver(Pass& pass) {
  WorkEntry& record = *pass.record;
  const bool suspended = record.suspended || !pass.shop.settings.controllers.execution;
  // Before pruning, each current object is read afresh: a dropped manifest may be one of them under another name.
  Placer placer(pass, suspended, !suspended && has_dropped_objects(record));
  Placements placements;
  for (auto& manifest : pass.manifests) {
    Placement placement = co_await placer.place(manifest);
    if (pass.superseded()) co_return;
    if (has_failed(placement) && !pass.shop.member.client.link_up()) co_return pass.fail();
    placements.push_back(std::move(placement));
  }
  if (record.failures < kQuietRetries && std::ranges::any_of(placements, &Placement::transient)) co_return pass.fail();
  std::ranges::sort(placements, {}, [](const Placement& each) { return each.manifest->ordinal; });

  const bool all_applied =
      !suspended && std::ranges::none_of(placements, has_failed) && !any_is(placements, Outcome::waiting);
  const bool deletion_was_pending = !status::find_condition(pass.status(), status::kDeleted).is_null();
  const bool may_recreate =
      std::ranges::any_of(pass.manifests, [](const apply::Manifest& each) { return each.controls.recreate; });
  std::set<std::string> wanted;
  for (const auto& each : placements) wanted.insert(each.uid);
  if (has_dropped_objects(record) && !all_applied && !suspended) {
    const auto blockers = co_await find_blockers(pass, placements);
    if (pass.superseded()) co_return;
    if (!blockers.empty()) {
      const bool out_of_the_way = co_await prune(pass, wanted, blockers);
      if (out_of_the_way) co_return pass.come_back_in({});
    }
  } else if (has_dropped_objects(record)
                 ? all_applied
                 : (deletion_was_pending || record.admitted) && (all_applied || !may_recreate)) {
    co_await prune(pass, wanted);
  }
  if (pass.superseded()) co_return;

  hold_recreations(pass, placements);
  write_conditions(pass, placements);
  write_entries(pass, placements, placer);
  pass.store_status();
  note_what_was_judged(record, placements);
}

}  // namespace controller
