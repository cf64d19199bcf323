#include "controller/placement.hpp"

#include <algorithm>

#include "apply/secrets.hpp"
#include "controller/retirement.hpp"

namespace controller {
namespace {

using apply::Outcome;
using base::Json;
using base::Task;

constexpr base::Duration kPollUnwatchable = std::chrono::seconds(30);
constexpr base::Duration kPollNewKind{100};
constexpr int kPollsForANewKind = 30;
// A server takes a moment to follow a changed CRD. Nothing announces the upgrade of a server that keeps answering.
constexpr base::Duration kRetryFieldsSoon = std::chrono::seconds(2);
constexpr base::Duration kRetryFieldsLater = std::chrono::minutes(10);

bool is_one_of(Outcome outcome, std::initializer_list<Outcome> some) { return std::ranges::count(some, outcome) > 0; }

}  // namespace

Placer::Placer(Pass& pass, bool suspended, bool look_at_all)
    : pass_(pass),
      shop_(pass.shop),
      record_(*pass.record),
      suspended_(suspended),
      look_at_all_(look_at_all),
      applied_before_(!status::find_condition(pass.status(), status::kApplied).is_null()),
      reported_applied_(status::is_applied(pass.status(), base::integer(pass.work, {"metadata", "generation"}))),
      retries_fields_(base::Clock::now() >= record_.retry_fields_at) {
  for (const auto& entry : base::items(pass.status(), {"manifestStatuses"}))
    earlier_.emplace(pack(status::key_of_entry(entry)), entry);
}

const Json& Placer::earlier_entry(const std::string& key) const {
  static const Json none;
  const auto found = earlier_.find(key);
  return found == earlier_.end() ? none : found->second;
}

Task<Placement> Placer::place(apply::Manifest& manifest) {
  Placement placement{.manifest = &manifest};
  const auto blank_entry = [&] {
    Json entry = status::manifest_status(manifest.ordinal, kube::api_version_of(manifest.object), manifest.key);
    if (manifest.controls.strategy == apply::Strategy::read_only) status::mark_read_only(entry);
    return entry;
  };
  try {
    if (!manifest.problem.empty()) throw base::Error(manifest.problem);
    // Such as the Works that only carry a report to the hub: nothing of theirs is in the member.
    if (suspended_ && !applied_before_ && shop_.settings.controllers.execution) co_return placement;
    const kube::Resource resource = co_await resolve(manifest);
    if (pass_.superseded()) co_return placement;
    const std::string key = admit(manifest, resource);
    placement.entry = blank_entry();
    const bool has_entry = !earlier_entry(key).is_null() || !shop_.settings.controllers.work_status;
    const InventoryEntry& known = *record_.find(key);
    if (look_at_all_ || !has_entry || !resource.watchable || (known.memory.incomplete && retries_fields_) ||
        known.needs_look(apply::manifest_hash_of(manifest, shop_.member.interpreter))) {
      co_await look(placement, resource, key);
    } else {
      status::carry_over(placement.entry, earlier_entry(key));
    }
    if (const InventoryEntry* object = record_.find(key); object != nullptr && object->memory.incomplete && !suspended_)
      await_dropped_fields(manifest);
  } catch (const base::Error& error) {
    placement.outcome = Outcome::failed;
    placement.lasting = !manifest.problem.empty() || std::exchange(listed_twice_, false);
    placement.problem = error.what();
    pass_.retry_after = std::max(pass_.retry_after, error.retry_after());
    placement.entry = blank_entry();
    // Its entry now says nothing, so the object must be read again once the manifest is mended.
    if (InventoryEntry* object = record_.find(pack(manifest.key))) object->settled = false;
  }
  co_return placement;
}

void Placer::await_dropped_fields(const apply::Manifest& manifest) {
  const auto now = base::Clock::now();
  if (retries_fields_ && !std::exchange(awaits_fields_, true)) {
    record_.retry_fields_at = now + (record_.quick_field_retries > 0 ? kRetryFieldsSoon : kRetryFieldsLater);
    if (record_.quick_field_retries > 0) --record_.quick_field_retries;
  }
  pass_.come_back_in(std::chrono::ceil<base::Duration>(std::max(record_.retry_fields_at, now) - now));
  if (apply::is_custom(manifest.key)) shop_.prerequisites.await_group(manifest.key.group, pass_.record);
}

Task<kube::Resource> Placer::resolve(const apply::Manifest& manifest) {
  const std::string api_version(kube::api_version_of(manifest.object));
  auto resource = co_await shop_.member.discovery.resolve(api_version, manifest.key.kind);
  // A CRD takes a moment to be served, and one in the same Work should not make that Work fail.
  for (int polls = 0; !resource && new_groups_.contains(manifest.key.group) && polls < kPollsForANewKind; ++polls) {
    co_await base::sleep(kPollNewKind);
    shop_.member.discovery.forget(manifest.key.group);
    resource = co_await shop_.member.discovery.resolve(api_version, manifest.key.kind);
  }
  if (!resource) {
    new_groups_.erase(manifest.key.group);
    if (!suspended_) shop_.prerequisites.await_group(manifest.key.group, pass_.record);
    base::fail("the member does not serve the kind {} in {}; check the spelling, or install its CRD", manifest.key.kind,
               api_version);
  }
  if (!resource->readable) base::fail("objects of this kind cannot be read back, so they cannot be managed");
  co_return std::move(*resource);
}

// Indexes and watches the object under the key that its kind's scope gives it.
std::string Placer::admit(apply::Manifest& manifest, const kube::Resource& resource) {
  const std::string as_written = pack(manifest.key);
  manifest.fit_scope(resource);
  std::string key = pack(manifest.key);
  if (key != as_written) shop_.cache.untrack(record_, as_written);
  listed_twice_ = !placed_.insert(key).second;
  if (listed_twice_) base::fail("the Work lists this object twice");

  InventoryEntry& object = shop_.cache.track(record_, key);
  object.list_with(manifest.controls);
  if (!shop_.settings.controllers.work_status) return key;
  if (resource.watchable) {
    object.watch = shop_.watches.follow(resource, manifest.key, object.read_only);
  } else {
    pass_.come_back_in(kPollUnwatchable);
  }
  return key;
}

Task<> Placer::look(Placement& placement, const kube::Resource& resource, const std::string& key) {
  const apply::Manifest& manifest = *placement.manifest;
  InventoryEntry* object = record_.find(key);
  const base::Duration rest = shop_.repair_pace.wait_for(base::hash_text(key), base::Clock::now());
  apply::Situation situation{.owner = pass_.owner,
                             .holder_of = [this](const Json& live) { return shop_.cache.holder_of(live, record_); },
                             .may_delete = [this](const Json& live) { return guard_lets_go(pass_, live); },
                             .last_holder = shop_.cache.last_holder_of(key, record_),
                             .memory = object->memory,
                             .reported_applied = reported_applied_,
                             .retry_dropped_fields = retries_fields_,
                             .online = shop_.mode == Mode::online,
                             .suspended = suspended_,
                             .may_repair = rest.count() == 0,
                             .expect_absent = !applied_before_ && object->reported_version == 0 &&
                                              record_.failures == 0 && shop_.cache.claimants(key).size() == 1 &&
                                              !shop_.orphans.has(key),
                             .seen = shop_.watches.take_seen(*object, resource.api_version)};
  if (situation.online && object->wholly_ours && object->settled &&
      object->observed_version == object->reported_version && shop_.cache.claimants(key).size() == 1) {
    situation.wholly_ours_at = std::to_string(object->reported_version);
  }
  // Whatever the watch shows from here on is kept for comparison with what this look finds.
  object->observed_version = 0;
  object->settled = false;
  pass_.asked_member = true;

  const apply::Result result = co_await apply::converge(shop_.member, resource, manifest, std::move(situation));
  object = record_.find(key);
  if (object == nullptr) co_return;
  placement.recreating = result.live.is_null() &&
                         result.memory.manifest_hash == apply::manifest_hash_of(manifest, shop_.member.interpreter);
  object->memory = result.memory;
  if (result.outcome != Outcome::failed) object->refused = result.outcome == Outcome::conflict;
  note_outcome(manifest, result, key);

  placement.outcome = result.outcome;
  placement.problem = result.problem;
  // The server may not yet have followed a CRD that this pass has changed.
  placement.transient =
      result.transient || (result.outcome == Outcome::failed && new_groups_.contains(manifest.key.group));
  placement.lasting = result.lasting;
  placement.held = result.held;
  placement.reported_version = version_token(result.live);
  placement.wholly_ours = result.wholly_ours && kube::version_number(kube::version_of(result.live)) != 0;
  placement.uid = kube::uid_of(result.live);
  placement.settled = !is_one_of(
      result.outcome, {Outcome::observed, Outcome::postponed, Outcome::waiting, Outcome::conflict, Outcome::failed});
  if (result.outcome == Outcome::postponed) pass_.come_back_in(rest);
  if (result.ours || result.outcome == Outcome::waiting) status::carry_over(placement.entry, earlier_entry(key));
  if (result.live.is_null() && result.memory.manifest_hash != 0 && result.outcome != Outcome::failed)
    object->readiness = {status::Readiness::State::progressing, "it does not exist"};
  if (!shop_.settings.controllers.work_status) object->readiness = {status::Readiness::State::ready};
  if (result.ours && shop_.settings.controllers.work_status) co_await reflect(placement, result.live, key);
}

void Placer::note_outcome(const apply::Manifest& manifest, const apply::Result& result, const std::string& key) {
  const Outcome outcome = result.outcome;
  if (result.ours && result.outcome != Outcome::observed) shop_.orphans.remove(key);
  if (outcome == Outcome::failed) pass_.retry_after = std::max(pass_.retry_after, result.retry_after);
  if (!result.missing_namespace.empty()) shop_.prerequisites.await_namespace(result.missing_namespace, pass_.record);
  if (outcome == Outcome::waiting) {
    pass_.waits_for_source = true;
    base::log::debug("left alone until the source of Works is back",
                     {{"work", record_.name}, {"object", manifest.describe()}, {"cause", result.problem}});
  }

  const bool repaired = is_one_of(outcome, {Outcome::repaired, Outcome::recreated});
  if (!repaired && !is_one_of(outcome, {Outcome::created, Outcome::updated, Outcome::adopted, Outcome::replaced}))
    return;
  if (outcome == Outcome::replaced) shop_.recreations.Increment();
  if (!result.memory.remark.empty()) {
    base::log::warn("applied with a difference",
                    {{"work", record_.name}, {"object", manifest.describe()}, {"cause", result.memory.remark}});
  }
  if (repaired) {
    shop_.note_repair(record_, manifest, result);
  } else {
    base::log::info(apply::name_of(outcome), {{"work", record_.name}, {"object", manifest.describe()}});
  }
  if (manifest.key.kind == "CustomResourceDefinition") {
    const auto group = base::text(manifest.object, {"spec", "group"});
    new_groups_.emplace(group);
    shop_.member.discovery.forget(group);
  }
  if (shop_.events && shop_.events->wants_successes()) {
    shop_.events->raise({status::about_template(manifest.object),
                         outcome == Outcome::recreated ? status::kWorkStatus : status::kExecution, "SyncSucceed",
                         fmt::format("Successfully applied resource({}/{}) to cluster {}", manifest.key.ns,
                                     manifest.key.name, shop_.settings.cluster.name)});
  }
}

Task<> Placer::reflect(Placement& placement, const Json& live, const std::string& tracked_key) {
  interpret::Reflection reflection = co_await shop_.member.interpreter.reflect(live);
  if (InventoryEntry* tracked = record_.find(tracked_key)) {
    tracked->readiness = status::readiness_of(live, reflection.health);
    tracked->readiness.cause = apply::redacted(std::move(tracked->readiness.cause), live);
  }
  const auto& key = placement.manifest->key;
  const auto object = [&] { return fmt::format("{}/{}/{}", key.kind, key.ns, key.name); };
  const auto complain = [&](std::string_view reason, std::string_view doing, const std::string& cause) {
    if (cause.empty()) return;
    placement.settled = false;
    pass_.fail();
    if (!pass_.is_time_to_remind()) return;
    const std::string message =
        fmt::format("{} object({}) failed, err: {}.", doing, object(), apply::redacted(cause, live));
    base::log::warn("a rule for its kind failed", {{"work", record_.name}, {"cause", message}});
    pass_.raise_on_work(status::kWorkStatus, reason, message);
  };
  complain("ReflectStatusFailed", "Reflect status for", reflection.status_error);
  complain("InterpretHealthFailed", "Interpret health of", reflection.health_error);

  const Json before = shop_.events && shop_.events->wants_successes() ? placement.entry : Json();
  status::reflect_into(placement.entry, std::move(reflection));
  if (before.is_null()) co_return;
  if (base::at(before, {"status"}) != base::at(placement.entry, {"status"})) {
    pass_.raise_on_work(status::kWorkStatus, "ReflectStatusSucceed",
                        fmt::format("Reflect status for object({}) succeed.", object()));
  }
  if (const auto health = base::text(placement.entry, {"health"});
      health != "Unknown" && health != base::text(before, {"health"})) {
    pass_.raise_on_work(
        status::kWorkStatus, "InterpretHealthSucceed",
        fmt::format("Interpret health of object({}) as {}.", object(), health == "Healthy" ? "healthy" : "unhealthy"));
  }
}

}  // namespace controller
