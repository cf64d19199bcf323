#include "apply/object_writer.hpp"

#include "apply/managed_fields.hpp"
#include "apply/refusal.hpp"
#include "apply/remarks.hpp"
#include "apply/secrets.hpp"
#include "apply/update.hpp"
#include "work/keys.hpp"

namespace apply {
namespace {

using base::Json;
using base::Task;

bool asks_to_retain(const Manifest& manifest, const FieldRules& rules, const interpret::Interpreter& interpreter) {
  return !rules.ignored.empty() || interpreter.has_retain_rule(manifest.object);
}

bool is_wholly_ours(const Manifest& manifest, const Json& live, const Comparison& comparison) {
  return comparison.additions.empty() && !comparison.unexplained && has_only_our_writes(live) &&
         !has_others_metadata(live, manifest.object) && FieldOwners(live).tracked() &&
         kube::version_number(kube::version_of(live)) != 0;
}

}  // namespace

std::uint64_t manifest_hash_of(const Manifest& manifest, const interpret::Interpreter& interpreter) {
  return base::hash_json(manifest.object) +
         interpreter.revision(kube::api_version_of(manifest.object), manifest.key.kind);
}

bool needs_no_read(const Manifest& manifest, const interpret::Interpreter& interpreter) {
  return manifest.uses(Strategy::replace) &&
         !asks_to_retain(manifest, field_rules(manifest, nullptr, interpreter, true), interpreter);
}

Drift drift_of(const Manifest& manifest, const Json& live, const LastApplied& last_applied,
               const interpret::Interpreter& interpreter) {
  if (manifest.uses(Strategy::create_only))
    return has_current_marks(live, manifest.object) ? Drift::none : Drift::possible;
  const Comparison now =
      compare(manifest.object, live, field_rules(manifest, live, interpreter, false), last_applied.mutations);
  if (now.fingerprint != last_applied.fingerprint) return Drift::possible;
  return is_wholly_ours(manifest, live, now) ? Drift::none_and_wholly_ours : Drift::none;
}

Json ObjectWriter::whole_manifest() const {
  Json object = manifest_.object;
  record_stated(object, field_rules(manifest_, nullptr, interpreter_, true));
  return object;
}

Task<Applied> ObjectWriter::create() const {
  const Json object = whole_manifest();
  auto write = manifest_.uses(Strategy::server_side_apply) ? client.apply(object, false) : client.create(object);
  Written written = co_await std::move(write);
  co_return remember(manifest_.object, {.written = std::move(written)});
}

Task<Applied> ObjectWriter::replace_unread(std::uint64_t version) const {
  Json desired = whole_manifest();
  base::ensure(desired, {"metadata", "resourceVersion"}) = std::to_string(version);
  Written written = co_await client.replace(desired);
  co_return remember(manifest_.object, {.written = std::move(written)});
}

Task<Applied> ObjectWriter::update(const Json& live, LastApplied last, Updater::History history,
                                   bool hub_changed) const {
  if (manifest_.uses(Strategy::create_only))
    co_return co_await restamp(live, history != Updater::History::others_object);
  const FieldRules rules = field_rules(manifest_, live, interpreter_, hub_changed);
  const bool shows_all = manifest_.uses(Strategy::replace) && interpreter_.has_retain_rule(manifest_.object);
  Json desired = shows_all ? merged_with_live(manifest_.object, live) : manifest_.object;
  desired = co_await interpreter_.retain(std::move(desired), live);
  take_ignored_fields(desired, live, rules.ignored);
  if (kube::ObjectKey::of(desired) != manifest_.key ||
      kube::label(desired, work::kPermanentId) != kube::label(manifest_.object, work::kPermanentId)) {
    base::fail("the Retain rule for its kind changed its identity or its ownership label");
  }
  if (const std::string refusal = silent_refusal(desired, live); !refusal.empty())
    throw base::Error(refusal, base::Error::Cause{.code = 422, .status = base::Object()});

  Updater updater(client, desired, live, rules, history, std::move(last.mutations));
  Updated updated = co_await updater.run();
  if (updated.unneeded) updated.written.object = live;
  co_return remember(desired, std::move(updated));
}

Task<Applied> ObjectWriter::restamp(const Json& live, bool is_ours) const {
  Applied applied{.object = live, .last_applied = {.manifest_hash = manifest_hash_of(manifest_, interpreter_)}};
  if (is_ours && has_current_marks(live, manifest_.object)) co_return applied;
  const Json desired = restamped(live, manifest_.object);
  Written written = co_await client.replace(desired);
  applied.object = std::move(written.object);
  co_return applied;
}

// `desired` is the manifest with what the user asked to retain.
Applied ObjectWriter::remember(const Json& desired, Updated updated) const {
  const auto& [stored, warnings] = updated.written;
  if (stored.is_null()) return {};
  const FieldRules rules = field_rules(manifest_, stored, interpreter_, false);
  const Comparison found = compare(desired, stored, rules, updated.mutations);
  const bool lacks_fields = !found.missing.empty() || !unknown_fields(warnings).empty();
  LastApplied last_applied{
      .manifest_hash = manifest_hash_of(manifest_, interpreter_),
      .fingerprint = asks_to_retain(manifest_, rules, interpreter_)
                         ? compare(manifest_.object, stored, rules, {}).fingerprint
                         : found.fingerprint,
      .mutations = found.mutations,
      .remark = redacted(redacted(remark_on(found, warnings, updated.stuck), manifest_.object), stored),
      .incomplete = lacks_fields && !manifest_.uses(Strategy::create_only)};
  const bool wholly_ours = is_wholly_ours(manifest_, stored, found);
  return {std::move(updated.written.object), std::move(last_applied), wholly_ours};
}

}  // namespace apply
