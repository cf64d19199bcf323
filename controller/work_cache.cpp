#include "controller/work_cache.hpp"

#include <algorithm>

#include "source/source.hpp"
#include "status/work_status.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using base::Json;
using store::Table;

constexpr std::string_view kRecentDeletions = "deletions";

// The metadata that bears on what the agent does. The rest changes with every write of the status.
Json essential_metadata(const Json& work) {
  Json kept = base::Object(8);
  for (const std::string_view key : {"name", "namespace", "uid", "generation", "deletionTimestamp"}) {
    if (const Json* value = base::find(work, {"metadata", key})) base::ensure(kept, {key}) = *value;
  }
  if (const auto id = kube::label(work, work::kPermanentId); !id.empty())
    base::ensure(kept, {"labels", work::kPermanentId}) = id;
  if (kube::annotation(work, work::kConfirmDeletion) == "true")
    base::ensure(kept, {"annotations", work::kConfirmDeletion}) = "true";
  if (kube::has_finalizer(work, work::kFinalizer))
    base::ensure(kept, {"finalizers"}).emplace_array().emplace_back(work::kFinalizer);
  return kept;
}

std::uint64_t hash_unless_null(const Json& value) { return value.is_null() ? 0 : base::hash_json(value); }

bool names_an_object(const kube::ObjectKey& key) {
  const std::string all = key.group + key.kind + key.ns + key.name;
  return !key.kind.empty() && !key.name.empty() && all.find_first_of("/%") == std::string::npos &&
         std::ranges::none_of(std::array{&key.group, &key.ns, &key.name},
                              [](const auto* part) { return *part == "." || *part == ".."; });
}

// What a hub would make of a Work that is deleted. A folder only leaves it out.
Json marked_as_deleted(Json work) {
  base::ensure(work, {"metadata", "deletionTimestamp"}) = base::timestamp();
  base::ensure(work, {"metadata", "finalizers"}).emplace_array().emplace_back(work::kFinalizer);
  return work;
}

}  // namespace

WorkCache::WorkCache(store::Store& store) : orphans(store), store_(store) {
  store_.each(Table::records, [this](std::string_view name, std::string_view text) {
    add(WorkEntry::from_stored(name, base::parse_json(text)))->saved_ = base::hash_text(text);
  });
}

WorkEntryPtr WorkCache::add(WorkEntry entry) {
  auto added = std::make_shared<WorkEntry>(std::move(entry));
  entries_.emplace(added->name, added);
  for (const auto& object : added->objects_) claims_.emplace(base::hash_text(object.key), added.get());
  return added;
}

WorkEntryPtr WorkCache::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : found->second;
}

bool WorkCache::is_replaced_by(const WorkEntry& entry, const Json& work) {
  return entry.stored_.uid != base::hash_text(kube::uid_of(work));
}

bool WorkCache::needs_whole(const Json& metadata, bool history_doubted, bool others_may_have_acted) {
  const WorkEntryPtr entry = find(kube::name_of(metadata));
  if (!entry) return true;
  WorkEntry::AtSource& at_source = entry->at_source_;
  const Sighting now = Sighting::of(metadata);
  const bool began_deletion = kube::is_terminating(metadata) && !entry->stored_.terminating;
  at_source.in_list = true;
  at_source.awaited |= entry->stored_.outdated || entry->stored_.body == 0 || is_replaced_by(*entry, metadata) ||
                       !is_copy_good(at_source.seen, now, began_deletion, history_doubted);
  if (at_source.awaited && others_may_have_acted && !std::exchange(entry->stored_.outdated, true)) save(*entry);
  return at_source.awaited;
}

WorkCache::Intake WorkCache::take(const Json& work, bool from_folder) {
  WorkEntryPtr entry = find(kube::name_of(work));
  if (entry && is_replaced_by(*entry, work)) abandon(*std::exchange(entry, nullptr));
  if (!entry) {
    entry = add(WorkEntry(std::string(kube::name_of(work))));
    entry->stored_ = {.uid = base::hash_text(kube::uid_of(work)), .from_folder = from_folder};
  }
  WorkEntry::AtSource& at_source = entry->at_source_;
  const Sighting before = std::exchange(at_source.seen, Sighting::of(work));
  at_source.in_list = true;
  bool changed = false;
  if (source::is_whole(work)) {
    changed = std::exchange(at_source.awaited, false);
    entry->stored_.outdated = false;
    changed |= take_body(*entry, work);
    changed |= !from_folder && take_status(*entry, work);
  } else if (before.metadata != at_source.seen.metadata) {
    Json whole = body(*entry);
    base::ensure(whole, {"metadata"}) = base::at(work, {"metadata"});
    changed = source::is_whole(whole) && take_body(*entry, whole);
  }
  if (changed) at_source.changed_at = base::Clock::now();
  if (changed || before != at_source.seen) save(*entry);
  store_.commit_if_large();
  return {entry, changed};
}

bool WorkCache::take_body(WorkEntry& entry, const Json& work) {
  const Json metadata = essential_metadata(work);
  const Json& spec = base::at(work, {"spec"});
  const auto body = base::hash_json(metadata) + (3 * base::hash_json(spec));
  if (body == entry.stored_.body) return false;
  std::string text = fmt::format(R"({{"metadata":{},"spec":{}}})", base::to_json(metadata), base::to_json(spec));

  if (entry.stored_.body != 0) keep_revision_in_force(entry, spec);
  entry.stored_.body = body;
  entry.stored_.id = base::hash_text(work::Owner::of(work).id);
  entry.stored_.suspended = base::flag(spec, {"suspendDispatching"});
  entry.stored_.terminating = kube::is_terminating(work);
  entry.stored_.finalizer_settled |= entry.stored_.from_folder || kube::has_finalizer(work, work::kFinalizer);
  relist(entry, spec);
  store_.put(Table::works, entry.name, std::move(text));
  return true;
}

bool WorkCache::take_status(WorkEntry& entry, const Json& work) {
  const Json& on_hub = base::at(work, {"status"});
  const auto hash = hash_unless_null(on_hub);
  if (std::exchange(entry.at_source_.status, hash) == hash || hash == entry.stored_.status) return false;

  // Somebody else wrote it: the hub's controllers, an operator, or the agent before this one.
  Json merged = status(entry);
  if (merged.is_null()) {
    merged = on_hub;
  } else {
    status::take_foreign_conditions(merged, on_hub);
  }
  set_status(entry, merged);
  // Only we write observedGeneration, and only after adding the finalizer, unless no manifest can be read.
  const Json& applied = status::find_condition(on_hub, status::kApplied);
  const bool readable = std::ranges::any_of(
      entry.objects_, [](const InventoryEntry& each) { return each.listed && each.keep != apply::KeepPolicy::always; });
  const bool judged_by_us =
      base::integer(applied, {"observedGeneration"}, -1) == base::integer(work, {"metadata", "generation"});
  entry.stored_.finalizer_settled |= base::text(applied, {"status"}) == "True" || (judged_by_us && readable);
  for (const auto& reported : base::items(on_hub, {"manifestStatuses"})) {
    const auto key = status::key_of_entry(reported);
    if (names_an_object(key) && entry.find(pack(key)) == nullptr)
      track(entry, pack(key)).read_only = status::is_read_only(reported);
  }
  return true;
}

void WorkCache::begin_list() {
  for (const auto& [name, entry] : entries_) entry->at_source_.in_list = false;
}

std::vector<WorkEntryPtr> WorkCache::end_list(bool from_folder) {
  std::vector<WorkEntryPtr> unlisted;
  for (const auto& [name, entry] : entries_) {
    if (!entry->at_source_.in_list) unlisted.push_back(entry);
  }
  for (const auto& entry : unlisted) {
    // A folder speaks only for what came from a folder, not for what a hub once sent.
    const Json work = from_folder && entry->stored_.from_folder ? body(*entry) : Json();
    if (work.is_null()) abandon(*entry);
    if (!work.is_null() && !entry->stored_.terminating) take(marked_as_deleted(work), true);
  }
  store_.commit();
  return unlisted;
}

void WorkCache::abandon(WorkEntry& entry) {
  const auto owner = work::Owner::of(body(entry));
  std::size_t left = 0;
  for (const auto& object : entry.objects_) {
    const bool never_written = object.memory.manifest_hash == 0 && entry.is_held();
    if (object.read_only || object.refused || never_written || owner.id.empty()) continue;
    orphans.add(object.key, owner);
    ++left;
  }
  on_abandoned(entry, left);
  drop(entry);
  store_.commit_if_large();
}

void WorkCache::drop(WorkEntry& entry) {
  const WorkEntryPtr alive_until_done = find(entry.name);
  end_revision_in_force(entry);
  while (!entry.objects_.empty()) untrack(entry, std::string(entry.objects_.back().key));
  for (const Table table : {Table::records, Table::works, Table::statuses}) store_.erase(table, entry.name);
  entry.at_source_.gone = true;
  entries_.erase(entry.name);
}

Json WorkCache::body(const WorkEntry& entry) {
  if (store_.uncommitted(Table::works, entry.name)) store_.commit();
  const auto text = store_.get(Table::works, entry.name);
  return text ? base::parse_json(*text) : Json();
}

Json WorkCache::status(const WorkEntry& entry) {
  const auto text = entry.stored_.status != 0 ? store_.get(Table::statuses, entry.name) : std::nullopt;
  return text ? base::parse_json_clipped(*text) : Json();
}

void WorkCache::set_status(WorkEntry& entry, const Json& status) {
  const auto hash = hash_unless_null(status);
  if (hash == entry.stored_.status) return;
  store_.put(Table::statuses, entry.name, base::to_json(status));
  entry.stored_.status = hash;
}

void WorkCache::note_report_taken(WorkEntry& entry, std::uint64_t status, std::string_view version) {
  // Its watch may have shown something newer already.
  if (kube::version_number(version) <= entry.at_source_.seen.version) {
    if (kube::version_number(version) == entry.at_source_.seen.version) entry.at_source_.status = status;
    return;
  }
  entry.at_source_.seen.version = kube::version_number(version);
  entry.at_source_.seen.status_writers = 0;
  entry.at_source_.status = status;
}

void WorkCache::note_result(WorkEntry& entry, const Step& step, bool asked, bool ours) {
  InventoryEntry* object = entry.find(step.key);
  if (object == nullptr || step.verb == Verb::skip) return;
  // Its entry in the status now says nothing, so the object must be read again once the manifest is mended.
  if (!asked) object->settled = false;
  if (asked && step.verb != Verb::fail) object->refused = step.verb == Verb::conflict;
  object->adopted |= step.verb == Verb::adopt;
  if (ours && step.verb != Verb::observe) orphans.remove(step.key);
}

Json WorkCache::recent_deletions() { return store_.json(kRecentDeletions); }

void WorkCache::admit_deletions(WorkEntry& entry, const Json& recent) {
  store_.set_value(kRecentDeletions, base::to_json(recent));
  entry.stored_.admitted = true;
  save(entry);
  store_.commit();
}

void WorkCache::save(WorkEntry& entry) {
  if (entry.at_source_.gone) return;
  std::string text = base::to_json(entry.to_stored());
  const auto hash = base::hash_text(text);
  if (std::exchange(entry.saved_, hash) != hash) store_.put(Table::records, entry.name, std::move(text));
}

void WorkCache::forget_stored() {
  orphans.forget_stored();
  for (const auto& [name, entry] : entries_) {
    WorkEntry::Stored& stored = entry->stored_;
    stored.body = stored.status = entry->at_source_.status = entry->saved_ = 0;
    stored.in_force = InForce::unknown;
    stored.was_ready = stored.has_last_ready = stored.rejected = false;
  }
}

InventoryEntry& WorkCache::track(WorkEntry& entry, const std::string& key) {
  if (InventoryEntry* known = entry.find(key)) return *known;
  claims_.emplace(base::hash_text(key), &entry);
  return entry.objects_.emplace_back(InventoryEntry{.key = key});
}

void WorkCache::untrack(WorkEntry& entry, const std::string& key) {
  const auto [first, last] = claims_.equal_range(base::hash_text(key));
  const auto claim = std::find_if(first, last, [&](const auto& each) { return each.second == &entry; });
  if (claim != last) claims_.erase(claim);
  on_let_go(key, entry);
  std::erase_if(entry.objects_, [&](const InventoryEntry& each) { return each.key == key; });
}

std::vector<WorkEntryPtr> WorkCache::claimants(std::string_view key) const {
  std::vector<WorkEntryPtr> found;
  for (auto [claim, last] = claims_.equal_range(base::hash_text(key)); claim != last; ++claim) {
    if (claim->second->find(key) != nullptr) found.push_back(find(claim->second->name));
  }
  return found;
}

}  // namespace controller
