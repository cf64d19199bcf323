#include "controller/lists.hpp"

#include <algorithm>

#include "controller/intake.hpp"
#include "plan/assembly.hpp"
#include "plan/report.hpp"
#include "release/waves.hpp"
#include "status/work_status.hpp"

namespace controller {
namespace {

using base::Json;
using release::Facts;
using release::Member;
using release::ReleasePtr;

// The member's part of its set's state, as a state of its own.
release::InForce as_release_of_one(const WorkEntry& member, const WorkEntry* list) {
  if (list == nullptr || !std::holds_alternative<release::Nothing>(member.in_force)) return member.in_force;
  const auto part_of = [&](const ReleasePtr& whole) -> ReleasePtr {
    const release::Digest* digest = release::digest_in(whole, member.name);
    return digest != nullptr ? release::share({.members = {{member.name, *digest}}}) : nullptr;
  };
  const ReleasePtr landed = part_of(release::landed_in(list->in_force));
  if (!landed) return release::Nothing();
  return release::Settled{landed, part_of(release::way_back_from(list->in_force))};
}

bool has_started(const release::InForce& before, const release::InForce& after) {
  if (std::holds_alternative<release::Removing>(after)) return !std::holds_alternative<release::Removing>(before);
  return release::target_of(after) && !std::holds_alternative<release::RolledBack>(after) &&
         (std::holds_alternative<release::RolledBack>(before) ||
          !release::is_same(release::target_of(before), release::target_of(after)));
}

}  // namespace

void leave_set_if_deleted_by_hand(WorkCache& cache, WorkEntry& member) {
  if (member.set.empty() || !member.terminating || member.stored.absent || member.stored.from_folder ||
      cache.trust.has_keys())
    return;
  // `publish` deletes only what its list no longer names.
  const WorkEntryPtr list = cache.list_of(member);
  if (list && !list->is_deleted() && (list->at_source.awaited || list->list->member(member.name) == nullptr)) return;
  member.in_force = as_release_of_one(member, list.get());
  member.set.clear();
}

base::Task<std::optional<std::string>> Lists::lead(WorkEntry& list, Facts::Source source, Reconciled& result,
                                                   std::function<bool()> is_superseded) {
  Facts facts = gather_facts(list, source);
  // The list's status may yet have to tell a new store what is in force, so it stays as it is until all Works have
  // come.
  result.awaits_claims = source == Facts::Source::arriving;
  result.requeue.unfinished = source == Facts::Source::away;
  if (facts.wanted && facts.awaited.empty()) infer_from_status(list, facts.wanted);
  const auto would_start = [&] {
    return has_started(list.in_force, release::advance({list.in_force}, facts, base::Clock::now()).state.in_force);
  };
  if (would_start()) {
    for (const WorkEntryPtr& member : cache_.members_of(list))
      co_await with_.look_for_pause(Gatekeeper::unfollowed(*member, cache_.status(*member)));
    if (is_superseded()) co_return std::nullopt;
    facts = gather_facts(list, source);
  }
  const bool starts = would_start();
  if (starts) take_in_joiners(list, facts.wanted);

  facts.outcome_of = [&](const Member& each) -> release::Outcome {
    using Readiness = release::Outcome::Readiness;
    const WorkEntryPtr member = cache_.find(each.work);
    if (!member || !member->has_revision(each.digest))
      return {.readiness = Readiness::progressing, .cause = fmt::format("Work {} is missing", each.work)};
    if (member->set != list.set) return {.applied = true, .readiness = Readiness::ready};
    const MemberOutcome* last = member->outcome.get();
    return !starts && last != nullptr && last->digest == each.digest && last->run == each.run ? last->outcome
                                                                                              : release::Outcome();
  };
  const bool was_rolled_back = std::holds_alternative<release::RolledBack>(list.in_force);
  const release::Decision decision = release::advance({list.in_force}, facts, base::Clock::now());
  list.in_force = decision.state.in_force;
  const auto* rolled_back = was_rolled_back ? nullptr : std::get_if<release::RolledBack>(&list.in_force);
  list.stored.rollback_unannounced |= rolled_back != nullptr;
  list.held = decision.permits.blocked_by.by != release::Hold::none;
  if (decision.permits.recheck_in) result.requeue.come_back_in(*decision.permits.recheck_in);
  if (decision.permits.judges && (facts.awaited.empty() || !result.awaits_claims)) write_status(list, decision, facts);
  wake_members(list, decision, starts || rolled_back != nullptr);
  cache_.revisions.collect(list, nullptr);
  co_return rolled_back != nullptr ? std::optional(rolled_back->cause) : std::nullopt;
}

Facts Lists::gather_facts(WorkEntry& list, Facts::Source source) {
  ListState& state = *list.list;
  Facts facts = with_.facts_for(list, source);
  facts.lacks_way_back = cache_.lacks_part_of(release::way_back_from(list.in_force));
  // A list that is merely absent asks for nothing.
  if (list.is_deleted()) return facts;
  facts.refusal = state.problem;
  if (!state.list) return facts;
  if (state.is_outdated()) {
    facts.outdated =
        "The hub's list is older than one that this site has taken, as after a restore of the hub. Publish again";
  } else {
    facts.awaited = gather_members(list);
  }
  if (!facts.awaited.empty()) state.assembled.reset();
  if (!state.assembled && facts.outdated.empty() && facts.awaited.empty()) assemble(list);
  facts.wanted = state.assembled ? state.assembled : release::share(plan::Assembly(*state.list).finish());
  return facts;
}

std::string Lists::gather_members(WorkEntry& list) {
  const release::List& listed = *list.list->list;
  std::vector<std::string_view> awaited;
  for (const Member& each : listed.members) {
    const WorkEntryPtr member = cache_.find(each.work);
    if (member && !member->list && member->set != list.set) bind(*member, list);
    if (!member || member->list || member->set != list.set || !member->has_revision(each.digest)) {
      awaited.push_back(each.work);
      continue;
    }
    if (!cache_.trust.has_keys()) continue;
    const bool suspended = std::ranges::count(listed.suspended, each.work) > 0;
    if (std::exchange(member->suspended, suspended) == suspended && member->accepted == each.digest) continue;
    accept_revision(cache_, *member, each.digest, base::at(cache_.revisions.load(each.digest), {"workload"}));
    cache_.save(*member);
    if (queue_ != nullptr) queue_->add_afresh(member, Urgency::fresh);
  }
  if (awaited.empty()) return {};
  return fmt::format("Release {} waits for Work {}{} to be as its list says", listed.name, awaited.front(),
                     awaited.size() > 1 ? fmt::format(" and {} more", awaited.size() - 1) : "");
}

void Lists::bind(WorkEntry& member, const WorkEntry& list) {
  const WorkEntryPtr other = cache_.list_of(member);
  const bool is_being_removed = member.set.empty() && member.terminating && !cache_.trust.has_keys();
  if (is_being_removed || (other && !other->is_deleted() && other->list->member(member.name) != nullptr)) return;
  member.in_force = as_release_of_one(member, other.get());
  member.set = list.set;
  cache_.save(member);
}

void Lists::assemble(WorkEntry& list) {
  const release::List& listed = *list.list->list;
  plan::Assembly assembly(listed);
  const Json work = cache_.work(list);
  for (std::size_t index = 0; index < listed.members.size(); ++index)
    assembly.add(index, Revision::of(cache_.revisions.load(listed.members[index].digest), kube::namespace_of(work),
                                     with_.customize));
  list.list->assembled = release::share(std::move(assembly).finish());
}

// A new store must not take a set that runs for one that is yet to be installed, nor try again what was rolled back.
void Lists::infer_from_status(WorkEntry& list, const ReleasePtr& wanted) {
  if (!std::holds_alternative<release::Nothing>(list.in_force) || cache_.trust.has_keys() || !list.list->assembled ||
      wanted->members.empty())
    return;
  const Json work = cache_.work(list);
  const Json said = cache_.status(list);
  const plan::Standing standing = plan::classify(work, said);
  if (standing.phase == plan::Standing::Phase::failed && !standing.rolled_back) return;
  list.in_force = plan::infer_in_force(work, said, release::with_idle_hooks(wanted));
  if (auto* rolling = std::get_if<release::Rolling>(&list.in_force)) list.in_force = release::OnTrial{rolling->to};
  for (const WorkEntryPtr& member : cache_.members_of(list)) {
    if (release::member_in(release::landed_in(list.in_force), member->name) == nullptr) continue;
    member->in_force = release::Nothing();
    cache_.save(*member);
  }
}

void Lists::take_in_joiners(WorkEntry& list, const ReleasePtr& wanted) {
  std::vector<release::Joiner> joiners;
  bool knows_all = true;
  for (const WorkEntryPtr& member : cache_.members_of(list)) {
    const release::InForce own = std::exchange(member->in_force, release::Nothing());
    const ReleasePtr landed = release::landed_in(own);
    const ReleasePtr back_to = release::way_back_from(own);
    const Member* role = release::member_in(wanted, member->name);
    if (landed && role != nullptr && role->hook) {
      // Nothing says whether the hook's revision was ever due, so its object is only left alone.
      const Member left_alone{.work = member->name, .idle = true};
      joiners.push_back({left_alone, left_alone});
    } else if (landed) {
      joiners.push_back({landed->members.front(), back_to ? std::optional(back_to->members.front()) : std::nullopt});
    } else if (!landed && !release::landed_in(list.in_force)) {
      knows_all &= base::items(cache_.status(*member), {"manifestStatuses"}).empty();
    }
    cache_.save(*member);
  }
  list.in_force = release::joined_by(list.in_force, joiners, knows_all);
  // Objects from before, of which nothing else is known, still make this an upgrade.
  if (!knows_all && !release::landed_in(list.in_force)) list.in_force = release::Settled{release::share({})};
}

void Lists::wake_members(WorkEntry& list, const release::Decision& decision, bool has_turned) {
  ListState& state = *list.list;
  const release::Permits& permits = decision.permits;
  state.blocked_by = permits.blocked_by;
  // Members are not told which Work is awaited, or each arrival would change the status of all.
  if (state.blocked_by.by == release::Hold::release)
    state.blocked_by.why = "It waits for the rest of its release to arrive";
  if (has_turned) ++state.turns;
  if (has_turned) state.contentions.clear();
  const auto* rolling = std::get_if<release::Rolling>(&list.in_force);
  const auto signature = base::hash_text(
      fmt::format("{} {} {} {} {} {} {} {}", state.turns, list.in_force.index(), rolling != nullptr ? rolling->wave : 0,
                  permits.verifies, permits.prune_waits, state.blocked_by.why, state.contentions.size(),
                  list.is_deleted() ? 0 : list.stored.body));
  if (std::exchange(state.signature, signature) == signature) return;
  // A member writes only what a restart would find in force.
  cache_.save(list);
  cache_.store.commit();
  for (const WorkEntryPtr& member : cache_.members_of(list)) {
    if (has_turned) member->outcome.reset();
    for (auto& object : member->objects) object.current &= !has_turned;
    if (queue_ != nullptr)
      has_turned ? queue_->add_afresh(member, Urgency::fresh) : queue_->add(member, Urgency::fresh);
  }
}

void Lists::write_status(WorkEntry& list, const release::Decision& decision, const Facts& facts) {
  const release::Outcome outcome = release::tally(list.in_force, facts);
  release::Report report = plan::report_on(decision, facts, outcome, cache_.trust.has_keys());
  report.sequence = list.list->sequence;
  const auto is_as_listed = [&](const WorkEntryPtr& member) {
    const Member* listed = list.list->member(member->name);
    if (listed == nullptr) return member->stored.absent;
    return !member->is_deleted() && !member->suspended && !member->revisions.empty() &&
           member->revisions.front().digest == listed->digest;
  };
  report.all_as_listed = report.state == release::Report::State::ready && facts.awaited.empty() && !list.held &&
                         std::ranges::all_of(cache_.members_of(list), is_as_listed);
  // Until every member has had a pass, as after a restart, there is no news.
  const bool is_unknown = outcome.readiness == release::Outcome::Readiness::unknown && !outcome.suspended;
  if (is_unknown && report.state == release::Report::State::progressing) return;
  const Json work = cache_.work(list);
  Json status = cache_.status(list);
  plan::write_report(status, report, decision, list.set, base::integer(work, {"metadata", "generation"}),
                     base::timestamp());
  cache_.set_status(list, status);
  list.list->reported = report.state;
}

}  // namespace controller
