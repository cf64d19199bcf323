#include "apply/converge.hpp"

#include <array>

#include "apply/managed_fields.hpp"
#include "apply/refusal.hpp"
#include "apply/remarks.hpp"
#include "apply/secrets.hpp"
#include "apply/update.hpp"
#include "apply/updater.hpp"
#include "work/keys.hpp"

namespace apply {
namespace {

using base::Json;
using base::Task;

std::string why_terminating(const Json& live) {
  std::vector<std::string_view> finalizers;
  for (const std::string_view part : {"metadata", "spec"}) {
    for (const auto& each : base::items(live, {part, "finalizers"})) finalizers.push_back(base::text(each));
  }
  if (finalizers.empty()) return "it is being deleted in the member";
  return fmt::format("it is being deleted in the member, and waits for the finalizers {}", fmt::join(finalizers, ", "));
}

class Convergence {
 public:
  Convergence(const Member& member, const kube::Resource& resource, const Manifest& manifest, Situation situation)
      : member_(member),
        resource_(resource),
        manifest_(manifest),
        client_(member, resource, manifest),
        situation_(std::move(situation)),
        manifest_hash_(manifest_hash_of(manifest, member.interpreter)) {
    result.memory = situation_.memory;
  }

  Task<> run() {
    const bool hands_off = situation_.suspended || uses(Strategy::read_only);
    std::exception_ptr blind_failure;
    if (situation_.expect_absent && !hands_off && !uses(Strategy::server_side_apply)) {
      try {
        if (co_await create()) co_return;
      } catch (const base::Error& error) {
        // A quota or a taken address may refuse it before the server notices that the object exists.
        if (!kube::is_refusal(error) || !kube::missing_namespace(error).empty()) throw;
        blind_failure = std::current_exception();
      }
    }
    if (!situation_.wholly_ours_at.empty() && !hands_off && !is_repair() && manifest_says_all()) {
      if (co_await update_unread()) co_return;
    }
    for (int tries = 0; tries < kTriesInARace; ++tries) {
      result.live = std::exchange(situation_.seen, nullptr);
      if (result.live.is_null()) result.live = co_await member_.read(resource_, manifest_.key);
      if (hands_off) co_return observe();
      if (result.live.is_null() && blind_failure) std::rethrow_exception(blind_failure);
      const bool done = co_await (result.live.is_null() ? create() : claim());
      if (done) co_return;
    }
    result.transient = true;
    base::fail("it keeps changing in the member faster than it can be written");
  }

  Result result;

 private:
  [[nodiscard]] bool uses(Strategy strategy) const { return manifest_.controls.strategy == strategy; }
  // The manifest is the one last written, so any difference is the member's doing.
  [[nodiscard]] bool is_repair() const { return situation_.memory.manifest_hash == manifest_hash_; }
  [[nodiscard]] bool hub_changed() const {
    return situation_.memory.manifest_hash != 0 ? !is_repair() : !situation_.reported_applied;
  }
  [[nodiscard]] FieldRules rules_for(const Json& live, bool changed) const {
    return field_rules(manifest_, live, member_.interpreter, changed);
  }
  [[nodiscard]] bool asks_to_retain(const FieldRules& rules) const {
    return !rules.ignored.empty() || member_.interpreter.has_retain_rule(manifest_.object);
  }
  [[nodiscard]] bool manifest_says_all() const {
    return uses(Strategy::replace) && !asks_to_retain(rules_for(nullptr, true));
  }

  // For an object of which nothing is to be kept.
  [[nodiscard]] Json whole_manifest() const {
    Json object = manifest_.object;
    record_stated(object, rules_for(nullptr, true));
    return object;
  }

  bool finish(Outcome outcome) {
    result.outcome = outcome;
    return true;
  }

  void note_if_wholly_ours(const Comparison& comparison) {
    result.wholly_ours = comparison.additions.empty() && !comparison.unexplained && has_only_our_writes(result.live) &&
                         !has_others_metadata(result.live, manifest_.object) && FieldOwners(result.live).tracked();
  }

  // `desired` is the manifest with what the user asked to retain.
  bool settle(Outcome outcome, const Json& desired, Updated updated) {
    if (!updated.unneeded) result.before = std::exchange(result.live, std::move(updated.written.object));
    result.ours = true;
    const FieldRules rules = rules_for(result.live, false);
    Comparison stored = compare(desired, result.live, rules, updated.mutations);
    const auto& warnings = updated.written.warnings;
    result.memory = {.manifest_hash = manifest_hash_,
                     .fingerprint = asks_to_retain(rules)
                                        ? compare(manifest_.object, result.live, rules, {}).fingerprint
                                        : stored.fingerprint,
                     .mutations = stored.mutations,
                     .remark = remark_on(stored, warnings, updated.stuck),
                     .incomplete = !stored.missing.empty() || !unknown_fields(warnings).empty()};
    result.memory.incomplete &= !uses(Strategy::create_only);
    note_if_wholly_ours(stored);
    return finish(outcome);
  }

  void observe() {
    if (result.live.is_null() && !situation_.suspended) base::fail("it does not exist, and ReadOnly never creates it");
    result.ours = !result.live.is_null() && (uses(Strategy::read_only) || carries_id(result.live, situation_.owner));
    if (kube::is_terminating(result.live) && !situation_.suspended) throw base::Error(why_terminating(result.live));
    finish(Outcome::observed);
  }

  Task<bool> create() {
    if (const auto& holder = situation_.last_holder) {
      Verdict verdict = against_holder(*holder, manifest_.controls.overwrite);
      result.problem = std::move(verdict.explanation);
      if (verdict.claim == Claim::refuse) co_return finish(Outcome::conflict);
    }
    if (is_repair() && !situation_.may_repair) co_return finish(Outcome::postponed);
    const Json object = whole_manifest();
    auto write = uses(Strategy::server_side_apply) ? client_.apply(object, false) : client_.create(object);
    Written written = co_await std::move(write);
    if (written.object.is_null()) co_return false;
    Outcome outcome = deleted_ ? Outcome::replaced : Outcome::created;
    if (is_repair()) outcome = Outcome::recreated;
    co_return settle(outcome, manifest_.object, {.written = std::move(written)});
  }

  // The version is the proof of ownership: if anybody has touched the object since, the write conflicts.
  Task<bool> update_unread() {
    Json desired = whole_manifest();
    base::ensure(desired, {"metadata", "resourceVersion"}) = situation_.wholly_ours_at;
    Written written;
    try {
      written = co_await client_.replace(desired);
    } catch (const base::Error& error) {
      // What can be done about that depends on the live object.
      if (!kube::is_refusal(error) || !is_immutable_change(error.what())) throw;
    }
    if (written.object.is_null()) co_return false;
    const bool changed = kube::version_of(written.object) != situation_.wholly_ours_at;
    co_return settle(changed ? Outcome::updated : Outcome::unchanged, manifest_.object,
                     {.written = std::move(written)});
  }

  Task<bool> claim() {
    const Json& live = result.live;
    Verdict verdict = decide_claim(live, manifest_, situation_.owner, situation_.holder_of(live), situation_.online);
    result.problem = std::move(verdict.explanation);
    result.ours = verdict.claim == Claim::update;
    if (verdict.claim == Claim::refuse) co_return finish(Outcome::conflict);
    if (verdict.claim == Claim::wait) co_return finish(Outcome::waiting);
    if (kube::is_terminating(live)) co_return co_await await_deletion();
    if (uses(Strategy::create_only)) co_return co_await restamp();

    const Memory& memory = situation_.memory;
    if (result.ours && is_repair() && !(memory.incomplete && situation_.retry_dropped_fields)) {
      const Comparison now = compare(manifest_.object, live, rules_for(live, false), memory.mutations);
      if (now.fingerprint == memory.fingerprint) {
        note_if_wholly_ours(now);
        co_return finish(Outcome::unchanged);
      }
      if (!situation_.may_repair) co_return finish(Outcome::postponed);
    }
    std::string refusal;
    try {
      co_return co_await update();
    } catch (const base::Error& error) {
      if (!(kube::is_refusal(error) || result.lasting) || !is_immutable_change(error.what())) throw;
      refusal = error.what();
    }
    co_return co_await recreate(std::move(refusal));
  }

  Task<bool> await_deletion() {
    // The hub may have withdrawn the very finalizer that holds it.
    if (result.ours && hub_changed() && !deleted_ && !uses(Strategy::create_only)) {
      try {
        if (!co_await update()) co_return false;
      } catch (const base::Error&) {
        // That it is being deleted matters more than why it cannot be changed.
      }
    }
    result.transient = true;
    result.lasting = false;
    base::fail("{}; it is made again once it has gone", why_terminating(result.live));
  }

  Task<bool> restamp() {
    Outcome outcome = Outcome::unchanged;
    if (!result.ours || !has_current_marks(result.live, manifest_.object)) {
      if (is_repair() && !situation_.may_repair) co_return finish(Outcome::postponed);
      const Json desired = restamped(result.live, manifest_.object);
      Written written = co_await client_.replace(desired);
      if (written.object.is_null()) co_return false;
      outcome = outcome_of_write(written.object);
      result.before = std::exchange(result.live, std::move(written.object));
    }
    result.ours = true;
    result.memory = {.manifest_hash = manifest_hash_, .remark = is_repair() ? situation_.memory.remark : ""};
    co_return finish(outcome);
  }

  [[nodiscard]] Outcome outcome_of_write(const Json& stored) const {
    if (content_of(stored) == content_of(result.live)) return Outcome::unchanged;
    // Neither a field that the member has come to know nor what an earlier release left wrong is somebody's edit.
    const Memory& memory = situation_.memory;
    const bool catches_up = (memory.incomplete && situation_.retry_dropped_fields) ||
                            (memory.fingerprint == 0 && !uses(Strategy::create_only));
    if (is_repair() && !catches_up) return Outcome::repaired;
    return result.ours ? Outcome::updated : Outcome::adopted;
  }

  [[nodiscard]] Updater::History history() const {
    if (!result.ours) return Updater::History::others_object;
    if (situation_.memory.fingerprint == 0) return Updater::History::none;
    return is_repair() ? Updater::History::same_manifest : Updater::History::other_manifest;
  }

  Task<bool> update() {
    const Json& live = result.live;
    const FieldRules rules = rules_for(live, hub_changed());
    const bool shows_all = uses(Strategy::replace) && member_.interpreter.has_retain_rule(manifest_.object);
    Json desired = shows_all ? merged_with_live(manifest_.object, live) : manifest_.object;
    desired = co_await member_.interpreter.retain(std::move(desired), live);
    take_ignored_fields(desired, live, rules.ignored);
    if (kube::ObjectKey::of(desired) != manifest_.key || !carries_id(desired, situation_.owner))
      base::fail("the Retain rule for its kind changed its identity or its ownership label");
    if (const std::string refusal = silent_refusal(desired, live); !refusal.empty()) refuse(refusal);

    Updater updater(client_, desired, live, rules, history(), situation_.memory.mutations);
    Updated updated = co_await updater.run();
    if (updated.written.object.is_null()) co_return false;
    const Outcome outcome = updated.unneeded ? Outcome::unchanged : outcome_of_write(updated.written.object);
    co_return settle(outcome, desired, std::move(updated));
  }

  [[noreturn]] void refuse(const std::string& message) {
    result.lasting = true;
    throw base::Error(message);
  }

  // Empty if it may be.
  [[nodiscard]] std::string why_not_recreated() const {
    if (std::string never = why_never_recreated(result.live); !never.empty()) return never;
    if (manifest_.controls.keep || Controls::of(result.live).keep)
      return fmt::format("with {} it is never deleted to be made again", work::kKeep);
    if (!result.ours) return "it is not this Work's to delete; delete it in the member, and it is made again";
    if (!hub_changed()) return "the manifest has not changed; delete it in the member, and it is made again";
    if (manifest_.controls.recreate) return {};
    return fmt::format(R"(to have it deleted and made again, annotate the manifest with {}: "true")", work::kRecreate);
  }

  Task<bool> recreate(std::string refusal) {
    if (const std::string why_not = why_not_recreated(); !why_not.empty())
      refuse(fmt::format("{}; {}", refusal, why_not));
    result.lasting = false;
    if (!situation_.online) {
      result.problem = "it is not deleted on the word of a stored Work";
      co_return finish(Outcome::waiting);
    }
    co_await client_.require_valid();
    result.held = !situation_.may_delete(result.live);
    if (result.held) base::fail("{}; the deletion guard holds it until {}=true", refusal, work::kConfirmDeletion);
    const Written removed = co_await member_.remove(resource_, result.live);
    if (removed.object.is_null()) co_return false;
    deleted_ = true;
    if (!member_.dry_run) co_return false;
    // The old one is still there, so the server shows the new one only under another name.
    Json successor = co_await client_.as_if_created();
    if (successor.is_null()) successor = manifest_.object;
    base::ensure(successor, {"metadata", "name"}) = manifest_.key.name;
    result.before = std::exchange(result.live, std::move(successor));
    co_return finish(Outcome::replaced);
  }

  const Member& member_;
  const kube::Resource& resource_;
  const Manifest& manifest_;
  const ObjectClient client_;
  Situation situation_;
  const std::uint64_t manifest_hash_;
  bool deleted_ = false;
};

}  // namespace

std::uint64_t manifest_hash_of(const Manifest& manifest, const interpret::Interpreter& interpreter) {
  return base::hash_json(manifest.object) +
         interpreter.revision(kube::api_version_of(manifest.object), manifest.key.kind);
}

std::string_view name_of(Outcome outcome) {
  static constexpr std::array kNames{"created",   "updated",  "adopted",   "replaced", "unchanged", "repaired",
                                     "recreated", "observed", "postponed", "waiting",  "conflict",  "failed"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

void Result::fail_with(const std::exception& error) {
  outcome = Outcome::failed;
  problem = error.what();
  if (const auto* failure = dynamic_cast<const base::Error*>(&error);
      failure != nullptr && failure->cause() != nullptr) {
    transient = kube::is_transient(*failure);
    retry_after = failure->retry_after();
    missing_namespace = kube::missing_namespace(*failure);
    lasting = !transient && failure->cause()->code != 404 && !is_passing_refusal(problem);
  }
}

Task<Result> converge(const Member& member, const kube::Resource& resource, const Manifest& manifest,
                      Situation situation) {
  Convergence convergence(member, resource, manifest, std::move(situation));
  Result& result = convergence.result;
  try {
    co_await convergence.run();
  } catch (const std::exception& error) {
    result.fail_with(error);
  }
  result.problem = redacted(redacted(std::move(result.problem), manifest.object), result.live);
  result.memory.remark = redacted(redacted(std::move(result.memory.remark), manifest.object), result.live);
  result.lasting |= result.outcome == Outcome::conflict;
  co_return std::move(result);
}

}  // namespace apply
