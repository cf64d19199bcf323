#include "plan/verdict.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace plan {
namespace {

using base::Json;
using release::Hold;
using Stage = Revision::Stage;
using State = status::Readiness::State;

constexpr std::size_t kLongestUnreadyCause = 500;

}  // namespace

status::Readiness readiness_after(const Revision& revision, const Observation& seen, const InventoryEntry* object) {
  if (seen.has_failed() && !revision.only_observes()) {
    const Step& step = seen.result->step;
    return {step.lasting ? State::failed : State::progressing, base::shortened(step.why, kLongestUnreadyCause)};
  }
  if (object == nullptr || object->readiness.state == State::unknown) return {};
  const bool is_missing = seen.is_read && seen.live.is_null() && !seen.ended_in({Verb::finished});
  return is_missing ? status::Readiness{State::progressing, "it does not exist"} : object->readiness;
}

status::Condition Verdict::applied(const Json& before) const {
  std::vector<std::string> problems;
  std::vector<std::string> remarks;
  bool only_repairs_failed = true;
  bool recreated = false;
  bool updated = false;
  for (const std::size_t index : revision.as_listed()) {
    const apply::Manifest& manifest = revision.manifests[index];
    const Observation& seen = observed.manifests[index];
    const InventoryEntry* object = find_in(inventory, pack(manifest.key));
    if (manifest.age == apply::Manifest::Age::waiting) continue;
    const std::string overrides =
        manifest.overridden_by.empty()
            ? ""
            : fmt::format("changed by the site's {}", fmt::join(manifest.overridden_by, " and "));
    if (seen.has_failed()) {
      problems.push_back(manifest.describe() + (overrides.empty() ? "" : ", " + overrides) + ": " +
                         seen.result->step.why);
      only_repairs_failed &= seen.result->is_repair && seen.live.is_null();
    } else if (object != nullptr && !object->read_only) {
      if (!overrides.empty()) remarks.push_back(manifest.describe() + ": " + overrides);
      if (!object->last_applied.remark.empty())
        remarks.push_back(manifest.describe() + ": " + object->last_applied.remark);
    }
    recreated |= seen.ended_in({Verb::create}) && seen.result->is_repair;
    updated |= seen.ended_in({Verb::update}) && !seen.result->is_repair;
  }
  if (revision.stage == Stage::rolled_back) return status::rolled_back(revision.verdict, problems);
  if (!problems.empty()) {
    auto condition = status::not_applied(problems, revision.manifests.size(), only_repairs_failed);
    if (std::ranges::any_of(revision.manifests, &apply::Manifest::out_of_scope)) condition.reason = status::kOutOfScope;
    return condition;
  }
  const bool was_recreated = base::text(before, {"reason"}) == status::applied(true).reason;
  return status::applied(recreated || (was_recreated && !updated), remarks);
}

status::Condition Verdict::ready() const {
  std::vector<status::Readiness> objects;
  for (const std::size_t index : revision.as_listed()) {
    const apply::Manifest& manifest = revision.manifests[index];
    if (manifest.age == apply::Manifest::Age::waiting && revision.stage != Stage::partial) continue;
    const auto readiness = readiness_after(revision, observed.manifests[index], find_in(inventory, pack(manifest.key)));
    if (readiness.state != State::ready && readiness.state != State::unknown)
      objects.push_back({readiness.state, manifest.describe() + ": " + readiness.cause, {}, readiness.evidence});
  }
  return status::ready(std::move(objects));
}

release::Outcome Verdict::outcome() const {
  using Readiness = release::Outcome::Readiness;
  release::Outcome outcome{.readiness = Readiness::progressing, .verified = revision.permits.verifies};
  if (revision.is_removing()) return {};
  // The manifests in force may still be the last release's, so only what keeps the next ones waiting counts.
  if (revision.stage == Stage::partial) {
    if (revision.unlanded.failed || !revision.unlanded.mistakes.empty()) outcome.readiness = Readiness::failed;
    outcome.cause = revision.permits.blocked_by.why;
    return outcome;
  }
  status::Condition condition = ready();
  outcome.applied = observed.all_applied();
  for (const Observation& seen : observed.manifests) {
    outcome.refused |= seen.has_failed() && seen.result->step.lasting;
    const InventoryEntry* object = find_in(inventory, seen.result->step.key);
    const bool was_written =
        object != nullptr && seen.resource && object->last_applied.manifest_hash == seen.manifest_hash;
    if (revision.only_observes() && !was_written && (object == nullptr || !object->read_only)) outcome.applied = false;
  }
  if (revision.only_observes() && !outcome.applied)
    return {.suspended = true, .cause = "Work " + revision.owner.name + " is suspended or paused"};
  if (condition.is_true && outcome.applied) return {.applied = true, .readiness = Readiness::ready};
  if (condition.reason == "Failed") outcome.readiness = Readiness::failed;
  if (outcome.readiness != Readiness::failed)
    outcome.verified &= std::ranges::none_of(inventory, &InventoryEntry::is_unconfirmed);
  outcome.cause = condition.is_true ? "it could not be applied without its source" : std::move(condition.message);
  return outcome;
}

void Verdict::write_conditions(Json& status, Guard guard, std::string_view now) const {
  const Put put = [&](const status::Condition& condition, std::int64_t generation) {
    if (condition.type != status::kReady || revision.permits.reflects)
      status::put_work_condition(status, condition, generation, now);
  };
  const auto& [hold, why] = revision.permits.blocked_by;
  const auto said = status::why_false(status, status::kDispatching);
  // A deletion that goes ahead changes the condition only to take back a hold of the site's.
  if (hold > Hold::suspension) {
    put({status::kDispatching, false, reason_of(hold), why}, revision.newest_generation);
  } else if (!revision.is_removing() || (!said.empty() && said != reason_of(Hold::suspension))) {
    put(status::dispatching(hold == Hold::suspension), revision.newest_generation);
  }
  if (!revision.is_removing()) judge_manifests(status, put);
  judge_deletions(status, guard, put);
}

void Verdict::judge_manifests(Json& status, const Put& put) const {
  const Json before = status::find_condition(status, status::kApplied);
  const auto unready = [](State state, const std::string& cause) { return status::ready({{state, cause}}); };
  if (!revision.untrusted.empty()) {
    put({status::kApplied, false, status::kUntrusted, revision.untrusted}, revision.newest_generation);
    return put(unready(State::failed, revision.untrusted), revision.newest_generation);
  }
  const status::Condition objects = ready();
  const bool soaks = objects.is_true && revision.stage == Stage::on_trial;
  const status::Condition readiness = soaks ? unready(State::progressing, revision.verdict) : objects;
  if (revision.only_observes()) {
    // `Ready` stays about the revision that `Applied` is about.
    if (base::text(before, {"status"}) == "True") put(readiness, base::integer(before, {"observedGeneration"}));
    return;
  }

  const status::Condition verdict = applied(before);
  const auto& [failed, mistakes, out_of_scope] = revision.unlanded;
  const std::string& waiting = revision.permits.blocked_by.why;
  const auto newest = revision.newest_generation;
  if (!mistakes.empty()) {
    auto refusal = status::not_applied(mistakes, std::max(mistakes.size(), revision.manifests.size()), false);
    if (out_of_scope) refusal.reason = status::kOutOfScope;
    put(refusal, newest);
    put(unready(State::failed, waiting), newest);
  } else if (revision.stage == Stage::rolled_back) {
    put(verdict, revision.generation);
    put(unready(State::failed, revision.verdict), revision.generation);
  } else if (revision.stage == Stage::partial || (revision.generation == 0 && newest != 0)) {
    const bool was_refused =
        base::text(before, {"status"}) == "False" && base::integer(before, {"observedGeneration"}) == newest;
    if (!verdict.is_true) put(verdict, newest);
    if (verdict.is_true && was_refused) status::remove_condition(status, status::kApplied);
    put(unready(failed ? State::failed : State::progressing, waiting), newest);
  } else if (!verdict.is_true || observed.all_applied()) {
    put(verdict, revision.generation);
    put(readiness, revision.generation);
  }
}

bool Verdict::deletions_are_over() const {
  // A manifest that was not applied, as under a pause, may yet need its object deleted. That must not lift a block.
  const bool may_recreate =
      (revision.only_observes() || !observed.all_applied()) &&
      std::ranges::any_of(revision.manifests, [](const auto& each) { return each.controls.recreate; });
  const auto awaited =
      std::ranges::count_if(observed.leaving, [](const auto& each) { return each.second.ended_in({Verb::await}); });
  return std::ssize(leaving_order(revision, inventory)) == awaited && !may_recreate;
}

void Verdict::judge_deletions(Json& status, Guard guard, const Put& put) const {
  std::vector<std::string> blocked;
  std::vector<std::string> problems;
  std::vector<std::string> awaited;
  for (const auto& [key, seen] : observed.leaving) {
    const std::string name = (seen.live.is_null() ? unpack(key) : kube::ObjectKey::of(seen.live)).describe();
    if (seen.ended_in({Verb::block})) blocked.push_back(name);
    if (seen.ended_in({Verb::fail})) problems.push_back(name + ": " + seen.result->step.why);
    if (seen.ended_in({Verb::await})) awaited.push_back(fmt::format("{} ({})", name, seen.result->step.why));
  }
  for (std::size_t index = 0; index < observed.manifests.size(); ++index) {
    if (observed.manifests[index].ended_in({Verb::block})) blocked.push_back(revision.manifests[index].describe());
  }
  if (blocked.empty() && problems.empty() && awaited.empty()) {
    if (deletions_are_over()) status::remove_condition(status, status::kDeleted);
    return;
  }
  auto condition = problems.empty() ? status::deletion_waits(awaited) : status::deletion_refused(problems);
  if (!blocked.empty()) condition = status::deletion_held(blocked);
  // An agent with a new store learns of the block from this reason, so a failed read must not replace it.
  if (guard == Guard::blocked && !revision.confirmed) condition.reason = status::kDeletionHeld;
  put(condition, revision.newest_generation);
  if (revision.is_removing())
    put(status::ready({{State::progressing, "the Work is being deleted"}}), revision.newest_generation);
}

}  // namespace plan
