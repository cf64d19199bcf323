#include "apply/converge.hpp"

#include <array>

#include "apply/secrets.hpp"
#include "apply/update.hpp"

namespace apply {
namespace {

using kube::Json;
using kube::Task;

class Convergence {
 public:
  Convergence(const Member& member, const kube::Resource& resource, const Manifest& manifest, Situation situation)
      : member_(member),
        resource_(resource),
        manifest_(manifest),
        situation_(std::move(situation)),
        intent_(intent_of(manifest, member.interpreter)) {
    result.memory = situation_.memory;
  }

  Task<> run() {
    const bool hands_off = situation_.suspended || uses(Strategy::read_only);
    std::exception_ptr blind_failure;
    if (situation_.expect_absent && !hands_off && !uses(Strategy::server_side_apply)) {
      try {
        if (co_await create()) co_return;
      } catch (const Rejected& rejection) {
        // A quota or a taken address may refuse it before the server notices that the object exists.
        if (rejection.transient || !rejection.missing_namespace.empty()) throw;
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
    kube::fail("it keeps changing in the member faster than it can be written");
  }

  Result result;

 private:
  [[nodiscard]] bool uses(Strategy strategy) const { return manifest_.controls.strategy == strategy; }
  // The manifest is the one last written, so any difference is the member's doing.
  [[nodiscard]] bool is_repair() const { return situation_.memory.intent == intent_; }

  [[nodiscard]] bool manifest_says_all() const {
    return uses(Strategy::replace) && manifest_.controls.ignored.empty() &&
           !member_.interpreter.may_retain(manifest_.object);
  }

  [[nodiscard]] std::uint64_t fingerprint(const Json& object) const {
    return kube::hash_json(governed_part(object, manifest_, member_.interpreter));
  }

  bool finish(Outcome outcome) {
    result.outcome = outcome;
    result.wholly_ours = result.ours && !situation_.suspended && manifest_says_all() &&
                         !has_others_metadata(result.live, manifest_.object);
    return true;
  }

  bool settle(Outcome outcome, Json stored) {
    result.before = std::exchange(result.live, std::move(stored));
    result.ours = true;
    result.memory = {.intent = intent_, .fingerprint = fingerprint(result.live)};
    return finish(outcome);
  }

  void observe() {
    if (result.live.is_null() && !situation_.suspended) kube::fail("it does not exist, and ReadOnly never creates it");
    result.ours = !result.live.is_null() && (uses(Strategy::read_only) || carries_id(result.live, situation_.owner));
    finish(Outcome::observed);
  }

  Task<bool> create() {
    if (const auto& holder = situation_.last_holder) {
      Verdict verdict = against_holder(*holder, manifest_.controls.overwrite);
      result.problem = std::move(verdict.explanation);
      if (verdict.claim == Claim::refuse) co_return finish(Outcome::conflict);
    }
    if (is_repair() && !situation_.may_repair) co_return finish(Outcome::postponed);
    Json stored;
    if (uses(Strategy::server_side_apply)) {
      // No object has this version, so the apply conflicts if somebody has created one since it was read.
      Json desired = manifest_.object;
      kube::ensure(desired, {"metadata", "resourceVersion"}) = "1";
      stored = co_await send(desired);
    } else {
      kube::Request request{
          .method = "POST", .path = resource_.path(manifest_.key.space), .body = kube::to_json(manifest_.object)};
      stored = co_await member_.write(resource_, std::move(request));
    }
    co_return !stored.is_null() && settle(is_repair() ? Outcome::recreated : Outcome::created, std::move(stored));
  }

  // The version is the proof of ownership: if anybody has touched the object since, the write conflicts.
  Task<bool> update_unread() {
    Json desired = manifest_.object;
    kube::erase(desired, {"metadata", "finalizers"});
    kube::erase(desired, {"metadata", "ownerReferences"});
    kube::ensure(desired, {"metadata", "resourceVersion"}) = situation_.wholly_ours_at;
    Json stored = co_await send(desired);
    if (stored.is_null()) co_return false;
    const bool changed = kube::version_of(stored) != situation_.wholly_ours_at;
    co_return settle(changed ? Outcome::updated : Outcome::unchanged, std::move(stored));
  }

  Task<bool> claim() {
    const Json& live = result.live;
    Verdict verdict = decide_claim(live, manifest_, situation_.owner, situation_.holder_of(live), situation_.online);
    result.problem = std::move(verdict.explanation);
    result.ours = verdict.claim == Claim::update;
    if (verdict.claim == Claim::refuse) co_return finish(Outcome::conflict);
    if (verdict.claim == Claim::wait) co_return finish(Outcome::waiting);

    if (result.ours && uses(Strategy::create_only) && has_current_marks(live, manifest_.object))
      co_return settle(Outcome::unchanged, live);
    if (result.ours && is_repair() && fingerprint(live) == situation_.memory.fingerprint)
      co_return finish(Outcome::unchanged);
    if (is_repair() && !situation_.may_repair) co_return finish(Outcome::postponed);

    const Json desired = co_await replacement();
    if (!uses(Strategy::server_side_apply) && content_of(desired) == content_of(live))
      co_return settle(Outcome::unchanged, live);
    Json stored = co_await send(desired);
    if (stored.is_null()) co_return false;
    Outcome outcome = result.ours ? Outcome::updated : Outcome::adopted;
    if (is_repair()) outcome = Outcome::repaired;
    if (content_of(stored) == content_of(live)) outcome = Outcome::unchanged;
    co_return settle(outcome, std::move(stored));
  }

  Task<Json> replacement() {
    const Json& live = result.live;
    if (uses(Strategy::create_only)) co_return restamped(live, manifest_.object);
    Json desired = uses(Strategy::replace) ? merged_with_live(manifest_.object, live) : manifest_.object;
    desired = co_await member_.interpreter.retain(std::move(desired), live);
    take_ignored_fields(desired, live, manifest_.controls.ignored);
    if (kube::ObjectKey::of(desired) != manifest_.key || !carries_id(desired, situation_.owner)) {
      kube::fail("the Retain rule for its kind changed its identity or its ownership label");
    }
    // The write must land on the very object that was judged, whatever a script made of this field.
    kube::ensure(desired, {"metadata", "resourceVersion"}) = kube::version_of(live);
    co_return desired;
  }

  Task<Json> send(const Json& desired) {
    kube::Request request{.method = "PUT",
                          .path = resource_.path(manifest_.key.space, manifest_.key.name),
                          .body = kube::to_json(desired)};
    if (uses(Strategy::server_side_apply)) {
      request.method = "PATCH";
      request.path += "?fieldManager=worksync&force=true";
      request.content_type = kube::media::kApplyPatch;
    }
    return member_.write(resource_, std::move(request));
  }

  const Member& member_;
  const kube::Resource& resource_;
  const Manifest& manifest_;
  Situation situation_;
  const std::uint64_t intent_;
};

}  // namespace

std::uint64_t intent_of(const Manifest& manifest, const interpret::Interpreter& interpreter) {
  return kube::hash_json(manifest.object) +
         interpreter.revision(kube::api_version_of(manifest.object), manifest.key.kind);
}

std::string_view name_of(Outcome outcome) {
  static constexpr std::array kNames{"created",  "updated",   "adopted", "unchanged", "repaired", "recreated",
                                     "observed", "postponed", "waiting", "conflict",  "failed"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

void Result::fail_with(const std::exception& error) {
  outcome = Outcome::failed;
  problem = error.what();
  if (const auto* rejection = dynamic_cast<const Rejected*>(&error)) {
    transient = rejection->transient;
    retry_after = rejection->retry_after;
    missing_namespace = rejection->missing_namespace;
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
  co_return std::move(result);
}

}  // namespace apply
