#include "controller/gate.hpp"

#include <algorithm>
#include <span>

#include "base/duration.hpp"
#include "controller/member_watches.hpp"
#include "plan/assembly.hpp"
#include "release/waves.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using base::Json;
using release::Digest;
using release::Hold;
using Source = release::Facts::Source;
using Stage = Revision::Stage;

constexpr std::size_t kMostWaitsNamed = 10;

std::string some_of(const std::vector<std::string>& waits) {
  const auto named = std::min(waits.size(), kMostWaitsNamed);
  std::string text = fmt::to_string(fmt::join(std::span(waits).first(named), "; "));
  return waits.size() == named ? text : fmt::format("{}; and {} more", text, waits.size() - named);
}

std::uint64_t short_hash(const Digest* digest) {
  return digest == nullptr ? 1 : base::hash_text({reinterpret_cast<const char*>(digest->bytes.data()), 8});
}

}  // namespace

Gate::Gate(const Gatekeeper& keeper, WorkEntry& entry, const Json& work, Source source, Reconciled& result)
    : with_(keeper),
      entry_(entry),
      work_(work),
      source_(source),
      result_(result),
      newest_(entry.accepted),
      list_(std::holds_alternative<release::Nothing>(entry.in_force) ? keeper.cache.list_of(entry) : nullptr),
      turns_(list_ ? list_->list->turns : 0),
      in_force_(list_ ? list_->in_force : entry.in_force) {
  const bool has_keys = keeper.cache.trust.has_keys();
  revision = newest_ != Digest() ? load(&newest_) : Revision{work::Owner::of(work)};
  revision.uid = kube::uid_of(work);
  revision.newest_generation = base::integer(work, {"metadata", "generation"});
  revision.generation = generation_of(entry, &newest_);
  revision.confirmed = !has_keys && kube::annotation(work, work::kConfirmDeletion) == "true";
  revision.preserve |= entry.stored.keeps_objects;
  revision.is_member = !entry.set.empty();
  const WorkEntryPtr list = keeper.cache.list_of(entry);
  const release::Member* listed = list ? list->list->member(entry.name) : nullptr;
  if (has_keys && !entry.is_deleted() && (listed == nullptr || listed->digest != entry.revisions.front().digest))
    revision.untrusted = "No list that a trusted key has signed names this Work as the hub has it";
  if (revision.is_member) return;
  release::Release wanted = revision.as_release(newest_);
  if (entry.terminating) wanted.members.clear();
  wanted_ = release::share(std::move(wanted));
}

Revision Gate::load(const Digest* digest) {
  if (digest == nullptr || !entry_.has_revision(*digest)) return {};
  Json stored = with_.cache.revisions.load(*digest);
  lost_revision_ |= stored.is_null();
  return Revision::of(std::move(stored), kube::namespace_of(work_), with_.customize);
}

bool Gate::is_withdrawn() const {
  if (!with_.cache.trust.has_keys()) return entry_.is_deleted();
  if (!list_) return entry_.is_deleted() && std::holds_alternative<release::Nothing>(in_force_);
  // The hub can neither withdraw a member that a signed list names, nor keep one that such a list has dropped.
  const ListState& state = *list_->list;
  const release::ReleasePtr target = release::target_of(in_force_);
  if (release::member_in(target, entry_.name) != nullptr) return false;
  if (state.member(entry_.name) != nullptr && !list_->is_deleted() &&
      !std::holds_alternative<release::RolledBack>(in_force_))
    return entry_.is_deleted() && entry_.objects.empty();
  const bool has_settled =
      state.assembled &&
      (std::holds_alternative<release::Removing>(in_force_) ||
       (std::holds_alternative<release::Settled>(in_force_) && release::is_same(state.assembled, target)));
  return entry_.is_deleted() || (has_settled && newest_ != Digest());
}

release::Facts Gate::gather_facts() const {
  release::Facts facts = with_.facts_for(entry_, source_);
  facts.wanted = wanted_;
  facts.blocked = blocked_;
  facts.lacks_way_back = !list_ && with_.cache.lacks_part_of(release::way_back_from(in_force_));
  facts.suspended &= !revision.is_member || !is_withdrawn();
  if (wanted_ && with_.cache.trust.has_keys()) facts.refusal = "it is not signed";
  return facts;
}

base::Task<bool> Gate::evaluate(const Json& status, std::function<bool()> is_superseded) {
  const Digest* last = release::digest_in(release::landed_in(in_force_), entry_.name);
  const bool may_change = entry_.is_deleted() || last == nullptr || *last != newest_;
  auto keys = may_change ? Gatekeeper::unfollowed(entry_, status) : std::vector<std::string>();
  for (const auto& object : entry_.objects) {
    if (!with_.pauses.is_annotated(object.key)) continue;
    if (std::ranges::count(keys, object.key) == 0) keys.push_back(object.key);
    if (!MemberWatches::is_followed(object)) result_.requeue.come_back_in(kPoll);
  }
  if (!keys.empty() && with_.settings.controllers.execution) co_await with_.look_for_pause(std::move(keys));
  if (lost_revision_ || is_superseded()) co_return false;

  with_.dependencies.forget_waiter(entry_);
  const auto now = base::Clock::now();
  release::Facts facts = gather_facts();
  release::Decision decision = release::advance({in_force_}, facts, now);
  const auto* rolling = std::get_if<release::Rolling>(&decision.state.in_force);
  const release::ReleasePtr target = rolling != nullptr ? rolling->to : nullptr;
  const bool starts = target && !release::is_same(target, release::target_of(in_force_));
  const release::Member* next = release::member_in(target, entry_.name);
  const bool lands = decision.permits.writes == release::Permits::Writes::change && next != nullptr &&
                     next->wave <= rolling->wave && !release::has_member(rolling->landed, *next) &&
                     entry_.has_revision(next->digest);
  Landing landing;
  if (lands) landing = co_await find_landing(next->digest, is_superseded);
  if (lost_revision_ || result_.awaits_claims || is_superseded()) co_return false;
  if (landing.is_whole) with_.dependencies.set_waits(entry_, {});
  const bool is_blocked = starts && !landing.is_whole && landing.ordinals.empty();
  if (is_blocked) {
    facts.blocked = blocked_ = landing.waits;
    decision = release::advance({in_force_}, facts, now);
  }
  // A set's state is moved by its list's pass alone.
  if (!list_) in_force_ = std::move(decision.state.in_force);
  if (lands && !is_blocked) land(in_force_, *next, landing);
  revision.permits = std::move(decision.permits);
  if (revision.permits.blocked_by.by == Hold::none && !landing.is_whole) revision.permits.blocked_by = landing.waits;
  result_.requeue.unfinished |= source_ == Source::away && entry_.terminating;
  hold_to_state();
  with_.cache.revisions.collect(entry_, with_.cache.list_of(entry_).get());

  if (!list_ && std::holds_alternative<release::Rolling>(in_force_)) {
    // The plan prunes only once every manifest has applied, so it may be told now what is permitted then.
    facts.outcome_of = [](const release::Member&) { return release::Outcome{.applied = true}; };
    const release::Permits then = release::advance({in_force_}, facts, now).permits;
    std::tie(revision.permits.deletes, revision.permits.prune_waits) = std::tie(then.deletes, then.prune_waits);
  }
  // After a kill, a closed window or an unready dependency must not take back what has landed.
  if (!is_blocked && ((lands && (landing.is_whole || !landing.ordinals.empty())) ||
                      (starts && !with_.settings.change_windows.empty()))) {
    with_.cache.save(entry_);
    if (list_) with_.cache.save(*list_);
    with_.cache.store.commit();
  }
  co_return !lost_revision_;
}

base::Task<Gate::Landing> Gate::find_landing(Digest next, const std::function<bool()>& is_superseded) {
  using State = Dependencies::State;
  const Revision older = load(next == newest_ ? nullptr : &next);
  const auto& manifests = (next == newest_ ? revision : older).manifests;
  Landing landing;
  if (std::ranges::none_of(manifests, plan::is_gated)) co_return landing;
  // A Work that is still on its way may bring a dependency, or a new revision of one.
  result_.awaits_claims = source_ == Source::arriving;
  if (result_.awaits_claims) co_return landing;

  const Revision landed = load(release::digest_in(release::landed_in(in_force_), entry_.name));
  const WorkEntryPtr waiter = with_.cache.find(entry_.name);
  plan::Unlanded& unlanded = revision.unlanded;
  Dependencies::Waits waits;
  std::vector<std::string> causes;
  std::string evidence;
  for (const std::size_t index : plan::changed_manifests(landed.manifests, manifests)) {
    const apply::Manifest& manifest = manifests[index];
    const std::size_t causes_before = causes.size();
    // The override may be the very one that adds a dependency, so the manifest waits until it is fixed.
    if (manifest.override_failed)
      unlanded.mistakes.push_back(causes.emplace_back(manifest.describe() + ": " + manifest.problem));
    for (const auto& dependency : manifest.controls.dependencies) {
      if (!manifest.problem.empty()) break;
      const Dependencies::Finding found = co_await with_.dependencies.ask(waiter, dependency);
      if (is_superseded()) co_return landing;
      if (found.state == State::ready) continue;
      waits[pack(manifest.key)].push_back(pack(found.object));
      causes.push_back(
          fmt::format("{} waits for {}, which {}", manifest.describe(), found.object.describe(), found.cause));
      if (evidence.empty() && !found.evidence.empty()) evidence = "; " + found.evidence;
      unlanded.failed |= found.state == State::failed;
      unlanded.out_of_scope |= found.state == State::out_of_scope;
      if (found.state == State::mistaken || found.state == State::out_of_scope)
        unlanded.mistakes.push_back(causes.back());
      if (found.state == State::unserved) result_.groups.insert(found.object.group);
      if (found.needs_polling) result_.requeue.fail();
    }
    if (causes.size() == causes_before) landing.ordinals.push_back(manifest.ordinal);
  }
  landing.is_whole = causes.empty();
  landing.waits = {waits.empty() ? Hold::none : Hold::dependency, some_of(causes) + evidence};
  with_.dependencies.set_waits(entry_, waits);
  for (const auto& [key, awaited] : waits) {
    auto members = with_.dependencies.cycle_through(key);
    if (members.empty()) continue;
    members.push_back(key);
    for (auto& member : members) member = unpack(member).describe();
    landing.waits = {Hold::cycle, fmt::format("Each waits for the next: {}", fmt::join(members, ", "))};
    unlanded.failed = true;
    break;
  }
  co_return landing;
}

void Gate::land(release::InForce& in_force, release::Member next, const Landing& landing) {
  auto* rolling = std::get_if<release::Rolling>(&in_force);
  if (rolling == nullptr || (!landing.is_whole && landing.ordinals.empty())) return;
  if (!landing.is_whole) {
    Revisions& revisions = with_.cache.revisions;
    const Digest* last = release::digest_in(rolling->landed, entry_.name);
    base::Array manifests = base::items(last != nullptr ? revisions.load(*last) : Json(), {"workload", "manifests"});
    Json mix = revisions.load(next.digest);
    for (const std::size_t ordinal : landing.ordinals)
      plan::replace_manifest(manifests, base::items(mix, {"workload", "manifests"}).at(ordinal));
    base::ensure(mix, {"workload", "manifests"}) = std::move(manifests);
    next.digest = revisions.add_mix(entry_, release::canonical_json(mix));
  }
  rolling->landed = release::with_members(rolling->landed, {std::move(next)});
}

// Turns `revision` from the newest into the one that the state keeps the member at.
void Gate::hold_to_state() {
  const release::ReleasePtr target = release::target_of(in_force_);
  const release::ReleasePtr all_landed = release::landed_in(in_force_);
  const release::Member* member = release::member_in(all_landed, entry_.name);
  const Digest* landed = release::digest_in(all_landed, entry_.name);
  const auto* rolled_back = std::get_if<release::RolledBack>(&in_force_);
  const bool is_behind = landed == nullptr || *landed != newest_;
  const bool has_failed =
      rolled_back != nullptr && (!list_ || release::member_in(rolled_back->failed, entry_.name) != nullptr);
  revision.is_idle = member != nullptr && member->idle;
  // Without the manifests in force, none of the Work's objects can be told from one that was dropped.
  const bool lacks_manifests = landed != nullptr && !entry_.has_revision(*landed);
  if (lacks_manifests)
    std::tie(revision.permits.deletes, revision.permits.prune_waits) =
        std::pair(release::Permits::Deletes::none, "while the revision in force is not known");

  if (!list_ && target && target->trial && rolled_back == nullptr &&
      !std::holds_alternative<release::Settled>(in_force_)) {
    revision.stage = Stage::on_trial;
    revision.verdict = "On trial: it must stay ready for " + base::format_duration(release::soak_of(*target->trial));
  }
  const bool is_in_target = member != nullptr && release::has_member(target, *member);
  const bool is_dropped = member != nullptr && release::member_in(target, entry_.name) == nullptr;
  if (!(is_in_target || is_dropped) || lacks_manifests) revision.stage = Stage::partial;
  if (is_behind && !revision.is_idle) revision.generation = generation_of(entry_, landed);
  const bool goes_back = is_behind && has_failed && !revision.is_idle;
  if (goes_back) {
    revision.stage = Stage::rolled_back;
    revision.verdict = rolled_back->cause;
    revision.generation = generation_of(entry_, release::digest_in(rolled_back->failed, entry_.name));
  }
  if (member == nullptr && is_withdrawn()) {
    revision.stage = Stage::removing;
  } else if (is_behind) {
    Revision earlier = load(landed);
    if (!earlier.owner.id.empty()) revision.owner = earlier.owner;
    revision.preserve |= earlier.preserve;
    revision.manifests = plan::beside_newest(std::move(earlier.manifests), std::move(revision.manifests),
                                             goes_back && target && !lacks_manifests);
  }
  for (auto& manifest : revision.manifests) {
    if (member != nullptr && member->run != 0 && manifest.age != apply::Manifest::Age::waiting)
      plan::mark_run(manifest, member->run);
  }
  if (revision.is_member) explain_wait_for_set(is_behind || revision.stage == Stage::partial);
  entry_.held = revision.permits.blocked_by.by != Hold::none;
  entry_.id = base::hash_text(revision.owner.id);
  list_objects(short_hash(landed) + (3 * short_hash(&newest_)) + (goes_back ? 1 : 0));
}

void Gate::explain_wait_for_set(bool is_behind) {
  release::Held& held = revision.permits.blocked_by;
  const auto* rolled_back = std::get_if<release::RolledBack>(&in_force_);
  const Digest* failed = rolled_back != nullptr ? release::digest_in(rolled_back->failed, entry_.name) : nullptr;
  const bool has_its_verdict = revision.is_idle || revision.is_removing() || (failed != nullptr && *failed == newest_);
  if (held.by != Hold::none || !held.why.empty() || has_its_verdict || (!is_behind && !entry_.terminating)) return;
  const WorkEntryPtr list = with_.cache.list_of(entry_);
  const Digest* next = release::digest_in(release::target_of(in_force_), entry_.name);
  if (list && list->list->blocked_by.by != Hold::none) {
    held = list->list->blocked_by;
  } else if (entry_.terminating) {
    held = {Hold::release, "The release in force still has this Work"};
  } else if (next != nullptr && *next == newest_) {
    held = {Hold::release, "It waits for an earlier wave of its release"};
  } else {
    held = {Hold::release, "It waits for a list that names it as it is. Publish its set"};
  }
}

// The same revisions list the same objects, so this is done once for each signature.
void Gate::list_objects(std::uint64_t signature) {
  if (!revision.is_removing()) {
    if (!lost_revision_ && std::exchange(entry_.listed_for, signature) != signature)
      with_.cache.claims.list(entry_, revision.manifests);
    return;
  }
  // A site's overrides may have added `keep` or `ReadOnly`. What the Work has let go of must not be tracked again.
  entry_.listed_for = 0;
  for (const auto& manifest : revision.manifests) {
    if (InventoryEntry* object = entry_.find(pack(manifest.key))) object->list_with(manifest.controls);
  }
  // Other Works must see that nothing here is wanted, although the source has not marked this Work as deleted.
  for (auto& object : entry_.objects) object.listed &= entry_.terminating;
}

std::optional<std::string> Gate::conclude(const release::Outcome& outcome, bool prune_waits) {
  if (list_) {
    const release::ReleasePtr target = release::target_of(in_force_);
    const release::Member* member = release::member_in(target, entry_.name);
    entry_.outcome = member != nullptr
                         ? std::make_unique<MemberOutcome>(MemberOutcome{member->digest, member->run, outcome})
                         : nullptr;
    return std::nullopt;
  }
  release::Facts facts = gather_facts();
  // A window that has opened meanwhile starts the next release in the next pass.
  if (!release::is_same(wanted_, release::target_of(entry_.in_force))) facts.blocked = release::Held();
  facts.outcome_of = [&](const release::Member&) { return outcome; };
  const bool was_rolled_back = std::holds_alternative<release::RolledBack>(entry_.in_force);
  auto [state, permits] = release::advance({entry_.in_force}, facts, base::Clock::now());
  entry_.in_force = std::move(state.in_force);
  with_.cache.revisions.collect(entry_, with_.cache.list_of(entry_).get());

  if (revision.stage == Stage::on_trial && std::holds_alternative<release::Settled>(entry_.in_force))
    revision.stage = Stage::whole;
  if (permits.recheck_in) result_.requeue.come_back_in(*permits.recheck_in);
  if ((permits.verifies && !revision.permits.verifies) || (prune_waits && permits.deletes > revision.permits.deletes))
    result_.requeue.come_back_in({});
  const auto* rolled_back = std::get_if<release::RolledBack>(&entry_.in_force);
  if (rolled_back == nullptr || was_rolled_back) return std::nullopt;
  for (auto& object : entry_.objects) object.current = false;
  entry_.stored.rollback_unannounced = true;
  with_.cache.save(entry_);
  with_.cache.store.commit();
  result_.requeue.come_back_in({});
  return rolled_back->cause;
}

void Gate::lift_holds() {
  Revision newest = load(&newest_);
  newest.is_member = revision.is_member;
  newest.stage = entry_.is_deleted() || revision.is_removing() ? Stage::removing : Stage::whole;
  newest.generation = revision.newest_generation;
  newest.confirmed = revision.confirmed;
  // A hook's turn comes only if it is due, and then it runs anew.
  const release::ReleasePtr wanted = list_ ? list_->list->assembled : nullptr;
  const bool has_begun = release::is_same(wanted, release::target_of(in_force_));
  const release::ReleasePtr due = has_begun ? release::target_of(in_force_)
                                  : wanted  ? release::start(wanted, in_force_).to
                                            : nullptr;
  const release::Member* member = release::member_in(due, entry_.name);
  if (member != nullptr && member->idle) return;
  for (auto& manifest : newest.manifests) {
    if (member != nullptr && member->run != 0) plan::mark_run(manifest, member->run);
  }
  revision = std::move(newest);
  list_objects(0);
}

}  // namespace controller
