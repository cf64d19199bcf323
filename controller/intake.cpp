#include "controller/intake.hpp"

#include <algorithm>
#include <unordered_set>

#include "plan/assembly.hpp"
#include "source/source.hpp"
#include "status/work_status.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace controller {
namespace {

using base::Json;

// The metadata that bears on what the agent does. The rest changes with every write of the status.
Json essential_metadata(const Json& work) {
  Json kept = base::Object(8);
  for (const std::string_view key : {"name", "namespace", "uid", "generation", "deletionTimestamp"}) {
    if (const Json* value = base::find(work, {"metadata", key})) base::ensure(kept, {key}) = *value;
  }
  if (const auto id = kube::label(work, work::kPermanentId); !id.empty())
    base::ensure(kept, {"labels", work::kPermanentId}) = id;
  if (const auto set = kube::label(work, work::kMemberOf); !set.empty())
    base::ensure(kept, {"labels", work::kMemberOf}) = set;
  if (kube::annotation(work, work::kConfirmDeletion) == "true")
    base::ensure(kept, {"annotations", work::kConfirmDeletion}) = "true";
  if (kube::has_finalizer(work, work::kFinalizer))
    base::ensure(kept, {"finalizers"}).emplace_array().emplace_back(work::kFinalizer);
  return kept;
}

bool names_an_object(const kube::ObjectKey& key) {
  const std::string all = key.group + key.kind + key.ns + key.name;
  return !key.kind.empty() && !key.name.empty() && all.find_first_of("/%") == std::string::npos &&
         std::ranges::none_of(std::array{&key.group, &key.ns, &key.name},
                              [](const auto* part) { return *part == "." || *part == ".."; });
}

// With trusted keys, the hub cannot save a dropped member's objects by making its Work vanish.
bool is_yet_to_be_pruned(const WorkCache& cache, const WorkEntry& member) {
  const WorkEntryPtr list = cache.list_of(member);
  return cache.trust.has_keys() && list && Trust::must_remember(*list) && !member.objects.empty();
}

// What a hub would make of a Work that is deleted. A folder only leaves it out.
Json marked_as_deleted(Json work) {
  base::ensure(work, {"metadata", "deletionTimestamp"}) = base::timestamp();
  base::ensure(work, {"metadata", "finalizers"}).emplace_array().emplace_back(work::kFinalizer);
  return work;
}

// Of a Work that neither the store nor the member's record knows, only its status tells what earlier agents have done.
void resume_from_status(plan::ClaimIndex& claims, WorkEntry& entry, const Json& work) {
  const Json& said = base::at(work, {"status"});
  release::Member newest{entry.name, entry.revisions.front().digest};
  // A hook's status says `Applied` also for a revision that was not due, so its object is only left alone.
  if (!entry.set.empty() && std::ranges::any_of(base::items(work, {"spec", "workload", "manifests"}), plan::is_hook))
    newest = {.work = entry.name, .idle = true};
  entry.in_force = plan::infer_in_force(work, said, release::share({.members = {std::move(newest)}}));
  if (status::is_deletion_blocked(said)) entry.stored.guard = plan::Guard::blocked;
  for (const auto& reported : base::items(said, {"manifestStatuses"})) {
    const auto key = status::key_of_entry(reported);
    if (!names_an_object(key)) continue;
    if (entry.find(pack(key)) == nullptr) claims.track(entry, pack(key)).read_only = status::is_read_only(reported);
    entry.find(pack(key))->last_run = status::run_mark_in(reported);
  }
}

}  // namespace

void accept_revision(WorkCache& cache, WorkEntry& entry, const release::Digest& digest, const Json& workload) {
  const release::Digest last = std::exchange(entry.accepted, digest);
  if (last == digest || entry.list) return;
  // With one object, another revision is another manifest for it.
  const Json before = entry.objects.size() < 2 ? Json() : cache.revisions.load(last);
  std::unordered_set<std::uint64_t> unchanged;
  for (const Json& manifest : base::items(before, {"workload", "manifests"}))
    unchanged.insert(base::hash_json(manifest));
  // Other Works must know the revision's objects at once, before its pass has run.
  for (auto& object : entry.objects) object.listed = false;
  for (const Json& manifest : base::items(workload, {"manifests"})) {
    if (!apply::identity_problem(manifest).empty()) continue;
    InventoryEntry& object = cache.claims.track(entry, pack(kube::ObjectKey::of(manifest)));
    object.list_with(apply::Controls::of(manifest));
    object.current &= !unchanged.empty() && unchanged.contains(base::hash_json(manifest));
  }
  entry.listed_for = 0;
}

bool is_replaced_by(const WorkEntry& entry, const Json& work) {
  return entry.stored.uid != base::hash_text(kube::uid_of(work));
}

bool Intake::needs_whole(const Json& metadata, bool history_doubted, bool others_may_have_acted) {
  const WorkEntryPtr entry = cache_.find(kube::name_of(metadata));
  if (!entry) return true;
  WorkEntry::AtSource& at_source = entry->at_source;
  const SeenMetadata now = SeenMetadata::of(metadata);
  const bool began_deletion = kube::is_terminating(metadata) && !entry->terminating;
  at_source.in_list = true;
  at_source.awaited |= entry->stored.outdated || entry->stored.absent || entry->stored.body == 0 ||
                       is_replaced_by(*entry, metadata) ||
                       !is_copy_good(at_source.seen, now, began_deletion, history_doubted);
  if (at_source.awaited && others_may_have_acted && !std::exchange(entry->stored.outdated, true)) cache_.save(*entry);
  return at_source.awaited;
}

WorkEntryPtr Intake::entry_for(const Json& work, bool from_folder) {
  // The namespace is stamped on each object, and no digest covers it.
  if (cache_.trust.has_keys() && kube::namespace_of(work) != work::execution_space(cache_.trust.site))
    base::fail("it is in another site's namespace");
  WorkEntryPtr entry = cache_.find(kube::name_of(work));
  if (entry && !is_replaced_by(*entry, work)) return entry;
  if (entry && (entry->set.empty() || entry->stored.from_folder != from_folder))
    abandon(*std::exchange(entry, nullptr));
  if (!entry) {
    WorkEntry added(std::string(kube::name_of(work)));
    added.set = release::set_listed_by(work);
    if (!added.set.empty()) added.list = std::make_unique<ListState>();
    entry = cache_.add(std::move(added));
  }
  // A set's Work that was created anew, as on a restored hub, carries on. Only what the hub counted starts again.
  for (auto& revision : entry->revisions) revision.generation = 0;
  if (Json said = cache_.status(*entry); base::erase(said, {"conditions"})) cache_.set_status(*entry, said);
  entry->at_source.status = 0;
  entry->stored.uid = base::hash_text(kube::uid_of(work));
  entry->stored.from_folder = from_folder;
  entry->stored.finalizer_settled = false;
  return entry;
}

Intake::Taken Intake::take(const Json& work, bool from_folder) {
  const WorkEntryPtr known = cache_.find(kube::name_of(work));
  const WorkEntryPtr entry = entry_for(work, from_folder);
  const bool is_new = entry != known;
  WorkEntry::AtSource& at_source = entry->at_source;
  const SeenMetadata before = std::exchange(at_source.seen, SeenMetadata::of(work));
  at_source.in_list = true;
  bool changed = false;
  if (source::is_whole(work)) {
    changed = std::exchange(at_source.awaited, false);
    changed |= std::exchange(entry->stored.absent, false);
    entry->stored.outdated = entry->stored.keeps_objects = false;
    changed |= take_body(*entry, work);
    changed |= !from_folder && take_status(*entry, work);
    if (is_new && !entry->list && !cache_.trust.has_keys()) resume_from_status(cache_.claims, *entry, work);
  } else if (before.metadata != at_source.seen.metadata) {
    Json whole = cache_.whole(*entry);
    base::ensure(whole, {"metadata"}) = base::at(work, {"metadata"});
    changed = source::is_whole(whole) && take_body(*entry, whole);
  }
  if (changed) at_source.changed_at = base::Clock::now();
  // The echo of our own report is not worth a write to the disk. It goes with the Work's next one, or at the stop.
  const bool is_echo = before.version == at_source.seen.version && before.metadata == at_source.seen.metadata;
  if (changed || !is_echo) cache_.save(*entry);
  cache_.store.commit_if_large();
  return {entry, changed};
}

bool Intake::take_body(WorkEntry& entry, const Json& work) {
  const Json metadata = essential_metadata(work);
  const Json& spec = base::at(work, {"spec"});
  const auto body = base::hash_json(metadata) + (3 * base::hash_json(spec));
  if (body == entry.stored.body) return false;
  const bool is_new = entry.revisions.empty();
  const release::Digest last = is_new ? release::Digest() : entry.revisions.front().digest;
  const auto digest =
      cache_.revisions.add_newest(entry, release::revision_of(work), base::integer(metadata, {"generation"}));
  if (is_new) entry.id = base::hash_text(work::Owner::of(work).id);
  entry.stored.body = body;
  entry.terminating = kube::is_terminating(work);
  if (entry.list && digest != last) cache_.trust.read_list(entry, base::at(spec, {"workload"}));
  // With trusted keys, only a signed list may say any of this.
  if (!cache_.trust.has_keys()) {
    accept_revision(cache_, entry, digest, base::at(spec, {"workload"}));
    entry.suspended = !entry.list && base::flag(spec, {"suspendDispatching"});
    if (entry.set.empty() && (is_new || !entry.terminating)) entry.set = kube::label(work, work::kMemberOf);
  }
  cache_.revisions.collect(entry, cache_.list_of(entry).get());
  entry.stored.finalizer_settled |= entry.stored.from_folder || kube::has_finalizer(work, work::kFinalizer);

  Json row = base::Object{{"metadata", metadata}, {"spec", base::Object()}};
  for (const auto& field : base::fields(spec)) {
    if (field.key() != "workload") base::ensure(row, {"spec", field.key()}) = field.value();
  }
  cache_.store.put(store::Table::works, entry.name, base::to_json(row));
  return true;
}

bool Intake::take_status(WorkEntry& entry, const Json& work) {
  const Json& on_hub = base::at(work, {"status"});
  const auto hash = hash_unless_null(on_hub);
  if (std::exchange(entry.at_source.status, hash) == hash || hash == entry.stored.status) return false;

  // Somebody else wrote the status: the hub's controllers, an operator, or the agent before this one.
  Json merged = cache_.status(entry);
  const bool is_output_only = cache_.trust.has_keys();
  if (merged.is_null() && !is_output_only) {
    merged = on_hub;
  } else {
    status::take_foreign_conditions(merged, on_hub);
  }
  cache_.set_status(entry, merged);
  if (is_output_only || entry.list) return true;
  // Only we write observedGeneration, and only after adding the finalizer, unless no manifest can be read.
  const Json& applied = status::find_condition(on_hub, status::kApplied);
  const bool readable = std::ranges::any_of(
      entry.objects, [](const InventoryEntry& each) { return each.listed && each.keep != apply::KeepPolicy::always; });
  const bool judged_by_us =
      base::integer(applied, {"observedGeneration"}, -1) == base::integer(work, {"metadata", "generation"});
  entry.stored.finalizer_settled |= base::text(applied, {"status"}) == "True" || (judged_by_us && readable);
  return true;
}

void Intake::begin_list() {
  for (const auto& [name, entry] : cache_.entries()) entry->at_source.in_list = false;
}

std::vector<WorkEntryPtr> Intake::end_list(bool from_folder) {
  std::vector<WorkEntryPtr> unlisted;
  for (const auto& [name, entry] : cache_.entries()) {
    if (!entry->at_source.in_list && (!entry->stored.absent || entry->stored.from_folder != from_folder))
      unlisted.push_back(entry);
  }
  for (const auto& entry : unlisted) {
    // A folder speaks only for what came from a folder, not for what a hub once sent.
    const Json work = from_folder && entry->stored.from_folder ? cache_.whole(*entry) : Json();
    if (work.is_null()) from_folder || entry->stored.from_folder ? abandon(*entry) : note_vanished(*entry);
    if (!work.is_null() && !entry->terminating) take(marked_as_deleted(work), true);
  }
  cache_.store.commit();
  return unlisted;
}

void Intake::note_vanished(WorkEntry& entry) {
  if (entry.stored.absent) return;
  if (entry.revisions.empty() ? !Trust::must_remember(entry)
                              : !entry.list && !cache_.is_needed(entry) && !is_yet_to_be_pruned(cache_, entry))
    return abandon(entry);
  // A member that its list still names was not pruned, so its finalizer went with a hub that was wiped or restored.
  const WorkEntryPtr list = cache_.list_of(entry);
  const bool was_pruned = list && !list->is_deleted() && list->list->list && !list->list->is_outdated() &&
                          list->list->member(entry.name) == nullptr;
  const bool lost_finalizer =
      entry.terminating || (was_pruned && !kube::has_finalizer(cache_.work(entry), work::kFinalizer));
  entry.stored.keeps_objects = lost_finalizer && !entry.objects.empty() && !cache_.trust.has_keys();
  entry.stored.absent = true;
  entry.at_source.awaited = entry.stored.outdated = false;
  cache_.save(entry);
}

void Intake::abandon(WorkEntry& entry) {
  const auto owner = work::Owner::of(cache_.work(entry));
  std::size_t left = 0;
  for (const auto& object : entry.objects) {
    const bool never_written = object.last_applied.manifest_hash == 0 && (entry.held || entry.suspended);
    if (object.read_only || object.refused || never_written || owner.id.empty()) continue;
    cache_.orphans.add(object.key, owner);
    ++left;
  }
  on_abandoned(entry, left);
  cache_.drop(entry);
  cache_.store.commit_if_large();
}

}  // namespace controller
