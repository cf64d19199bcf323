#include "controller/verdict.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "status/work_status.hpp"

namespace controller {
namespace {

using base::Json;
using State = status::Readiness::State;

constexpr std::size_t kLongestUnreadyCause = 500;

bool any_ended_in(const Observed& observed, Verb verb) {
  return std::ranges::any_of(observed.manifests, [&](const Observation& each) { return each.ended_in({verb}); });
}

status::Condition applied_condition(const Json& before, const Revision& revision, const Inventory& inventory,
                                    const Observed& observed) {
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
      if (!object->memory.remark.empty()) remarks.push_back(manifest.describe() + ": " + object->memory.remark);
    }
    recreated |= seen.ended_in({Verb::create}) && seen.result->is_repair;
    updated |= seen.ended_in({Verb::update}) && !seen.result->is_repair;
  }
  if (revision.is_rolled_back()) return status::rolled_back(revision.held.rolled_back, problems);
  if (!problems.empty()) {
    auto condition = status::not_applied(problems, revision.manifests.size(), only_repairs_failed);
    if (std::ranges::any_of(revision.manifests, &apply::Manifest::out_of_scope)) condition.reason = status::kOutOfScope;
    return condition;
  }
  const bool was_recreated = base::text(before, {"reason"}) == status::applied(true).reason;
  return status::applied(recreated || (was_recreated && !updated), remarks);
}

// `Applied` and `Ready` for a revision that is not in force as a whole, or will never be.
bool judge_held(Json& status, const Revision& revision, const status::Condition& applied, bool with_readiness) {
  const Held& held = revision.held;
  const auto put = [&](const status::Condition& verdict, status::Readiness readiness, std::int64_t generation) {
    if (!verdict.holds) status::put_work_condition(status, verdict, generation);
    if (with_readiness) status::put_work_condition(status, status::ready({std::move(readiness)}), generation);
    return true;
  };
  if (!held.mistakes.empty()) {
    auto refusal = status::not_applied(held.mistakes, std::max(held.mistakes.size(), revision.manifests.size()), false);
    if (held.out_of_scope) refusal.reason = status::kOutOfScope;
    return put(refusal, {State::failed, held.why}, held.newest_generation);
  }
  if (revision.is_rolled_back()) return put(applied, {State::failed, held.rolled_back}, held.failed_generation);
  if (held.whole) return false;
  const Json& before = status::find_condition(status, status::kApplied);
  const bool was_refused = base::text(before, {"status"}) == "False" &&
                           base::integer(before, {"observedGeneration"}) == held.newest_generation;
  if (applied.holds && was_refused) status::remove_condition(status, status::kApplied);
  return put(applied, {held.dependency_failed ? State::failed : State::progressing, held.why}, held.newest_generation);
}

}  // namespace

status::Readiness readiness_after(const Revision& revision, const Observation& seen, const InventoryEntry* object) {
  if (seen.has_failed() && !revision.suspended) {
    const Step& step = seen.result->step;
    return {step.lasting ? State::failed : State::progressing, base::shortened(step.why, kLongestUnreadyCause)};
  }
  if (object == nullptr || object->readiness.state == State::unknown) return {};
  const bool is_missing = seen.is_read && seen.live.is_null() && !seen.ended_in({Verb::finished});
  return is_missing ? status::Readiness{State::progressing, "it does not exist"} : object->readiness;
}

status::Condition ready_condition(const Revision& revision, const Inventory& inventory, const Observed& observed) {
  std::vector<status::Readiness> objects;
  for (const std::size_t index : revision.as_listed()) {
    const apply::Manifest& manifest = revision.manifests[index];
    if (manifest.age == apply::Manifest::Age::waiting && revision.held.whole) continue;
    const auto readiness = readiness_after(revision, observed.manifests[index], find_in(inventory, pack(manifest.key)));
    if (readiness.state != State::ready && readiness.state != State::unknown)
      objects.push_back({readiness.state, manifest.describe() + ": " + readiness.cause});
  }
  return status::ready(std::move(objects));
}

void judge_dispatching(Json& status, const Revision& revision) {
  const Held& held = revision.held;
  const auto said = status::why_false(status, status::kDispatching);
  // A deletion that goes ahead only takes back what the site has said.
  if (revision.deleting && held.by == Hold::none && (said.empty() || said == reason_of(Hold::suspension))) return;
  status::Condition condition = status::dispatching(held.by == Hold::suspension);
  if (held.by > Hold::suspension) condition = {status::kDispatching, false, reason_of(held.by), held.why};
  status::put_work_condition(status, condition, held.newest_generation);
}

void judge_manifests(Json& status, const Revision& revision, const Inventory& inventory, const Observed& observed,
                     bool with_readiness) {
  if (!revision.suspended) {
    const auto applied =
        applied_condition(status::find_condition(status, status::kApplied), revision, inventory, observed);
    if (judge_held(status, revision, applied, with_readiness)) return;
    if (applied.holds && any_ended_in(observed, Verb::wait)) return;
    status::put_work_condition(status, applied, revision.generation);
  }
  // It is about the revision that `Applied` is about.
  const Json& applied = status::find_condition(status, status::kApplied);
  if (!with_readiness || (revision.suspended && base::text(applied, {"status"}) != "True")) return;
  status::put_work_condition(status, ready_condition(revision, inventory, observed),
                             base::integer(applied, {"observedGeneration"}));
}

bool judge_deletions(Json& status, const Revision& revision, const Inventory& inventory, const Observed& observed,
                     bool stays_held) {
  std::vector<std::string> held;
  std::vector<std::string> problems;
  std::vector<std::string> awaited;
  for (const auto& [key, seen] : observed.leaving) {
    const std::string name = (seen.live.is_null() ? unpack(key) : kube::ObjectKey::of(seen.live)).describe();
    if (seen.ended_in({Verb::hold})) held.push_back(name);
    if (seen.ended_in({Verb::fail})) problems.push_back(name + ": " + seen.result->step.why);
    if (seen.ended_in({Verb::await})) awaited.push_back(fmt::format("{} ({})", name, seen.result->step.why));
  }
  for (std::size_t index = 0; index < observed.manifests.size(); ++index) {
    if (observed.manifests[index].ended_in({Verb::hold})) held.push_back(revision.manifests[index].describe());
  }
  // A manifest that fails for now may yet need its object deleted, and that must not lift a hold.
  const bool may_recreate = !observed.all_applied() && std::ranges::any_of(revision.manifests, [](const auto& each) {
    return each.controls.recreate;
  });
  const bool is_over = leaving_order(revision, inventory).size() == awaited.size() && !may_recreate;
  if (held.empty() && problems.empty() && awaited.empty()) {
    if (is_over) status::remove_condition(status, status::kDeleted);
    return is_over;
  }
  auto condition = problems.empty() ? status::deletion_waits(awaited) : status::deletion_refused(problems);
  if (!held.empty()) condition = status::deletion_held(held);
  // Nor must a failure to read the object.
  if (stays_held && !is_over) condition.reason = status::kDeletionHeld;
  status::put_work_condition(status, condition, revision.generation);
  if (revision.deleting)
    status::put_work_condition(status, status::ready({{State::progressing, "the Work is being deleted"}}),
                               revision.generation);
  return is_over;
}

Summary summary_of(const Json& status, const Revision& revision, const Observed& observed) {
  const auto applied = base::text(status::find_condition(status, status::kApplied), {"status"});
  const auto ready = base::text(status::find_condition(status, status::kReady), {"reason"});
  Summary summary{.in_conflict = any_ended_in(observed, Verb::conflict),
                  .held = status::is_held(status),
                  .awaits_finalizers = std::ranges::any_of(
                      observed.leaving, [](const auto& each) { return each.second.ended_in({Verb::await}); }),
                  .hold = revision.held.by,
                  .rolled_back = revision.is_rolled_back(),
                  .out_of_scope = status::why_false(status, status::kApplied) == status::kOutOfScope};
  if (applied == "False") summary.state = WorkState::failed;
  if (applied == "True" && revision.held.by == Hold::none) summary.state = WorkState::applied;
  if (revision.suspended) summary.state = WorkState::suspended;
  if (revision.deleting) summary.state = WorkState::deleting;
  if (!revision.deleting && (ready == "Failed" || ready == "Progressing"))
    summary.readiness = ready == "Failed" ? State::failed : State::progressing;
  return summary;
}

}  // namespace controller
