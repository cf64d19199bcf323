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
    if (seen.has_failed()) {
      problems.push_back(manifest.describe() + ": " + seen.result->step.why);
      only_repairs_failed &= seen.result->is_repair && seen.live.is_null();
    } else if (object != nullptr && !object->read_only && !object->memory.remark.empty()) {
      remarks.push_back(manifest.describe() + ": " + object->memory.remark);
    }
    recreated |= seen.ended_in({Verb::create}) && seen.result->is_repair;
    updated |= seen.ended_in({Verb::update}) && !seen.result->is_repair;
  }
  if (!problems.empty()) return status::not_applied(problems, revision.manifests.size(), only_repairs_failed);
  const bool was_recreated = base::text(before, {"reason"}) == status::applied(true).reason;
  return status::applied(recreated || (was_recreated && !updated), remarks);
}

status::Condition ready_condition(const Revision& revision, const Inventory& inventory, const Observed& observed) {
  std::vector<status::Readiness> objects;
  for (const std::size_t index : revision.as_listed()) {
    const Observation& seen = observed.manifests[index];
    const InventoryEntry* object = find_in(inventory, pack(revision.manifests[index].key));
    status::Readiness readiness = object != nullptr ? object->readiness : status::Readiness();
    if (seen.is_read && seen.live.is_null() && readiness.state != State::unknown)
      readiness = {State::progressing, "it does not exist"};
    if (seen.has_failed() && !revision.suspended) {
      const Step& step = seen.result->step;
      readiness = {step.lasting ? State::failed : State::progressing, base::shortened(step.why, kLongestUnreadyCause)};
    }
    if (readiness.state != State::ready && readiness.state != State::unknown)
      objects.push_back({readiness.state, revision.manifests[index].describe() + ": " + readiness.cause});
  }
  return status::ready(std::move(objects));
}

}  // namespace

void judge_manifests(Json& status, const Revision& revision, const Inventory& inventory, const Observed& observed,
                     bool with_readiness) {
  status::put_work_condition(status, status::dispatching(revision.suspended), revision.generation);
  if (!revision.suspended) {
    const auto applied =
        applied_condition(status::find_condition(status, status::kApplied), revision, inventory, observed);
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
                      observed.leaving, [](const auto& each) { return each.second.ended_in({Verb::await}); })};
  if (!applied.empty()) summary.state = applied == "True" ? WorkState::applied : WorkState::failed;
  if (revision.suspended) summary.state = WorkState::suspended;
  if (revision.deleting) summary.state = WorkState::deleting;
  if (!revision.deleting && (ready == "Failed" || ready == "Progressing"))
    summary.readiness = ready == "Failed" ? State::failed : State::progressing;
  return summary;
}

}  // namespace controller
