#include "controller/work_cache.hpp"

#include <algorithm>

#include "status/work_status.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using base::Json;
using store::Table;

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

}  // namespace

Json marked_as_deleted(Json work) {
  base::ensure(work, {"metadata", "deletionTimestamp"}) = base::timestamp();
  base::ensure(work, {"metadata", "finalizers"}).emplace_array().emplace_back(work::kFinalizer);
  return work;
}

WorkCache::WorkCache(store::Store& store) : store_(store) {
  store_.each(Table::records, [this](std::string_view name, std::string_view text) {
    add(WorkEntry::from_stored(name, base::parse_json(text)))->saved = base::hash_text(text);
  });
}

WorkEntryPtr WorkCache::add(WorkEntry record) {
  auto added = std::make_shared<WorkEntry>(std::move(record));
  records_.emplace(added->name, added);
  for (const auto& object : added->objects) claims_.emplace(base::hash_text(object.key), added.get());
  return added;
}

WorkEntryPtr WorkCache::find(std::string_view name) const {
  const auto found = records_.find(name);
  return found == records_.end() ? nullptr : found->second;
}

bool WorkCache::is_replaced_by(const WorkEntry& record, const Json& work) {
  return record.uid != base::hash_text(kube::uid_of(work));
}

WorkCache::Intake WorkCache::take(const Json& work, bool from_folder) {
  WorkEntryPtr record = find(kube::name_of(work));
  if (!record) {
    record = add({.name = std::string(kube::name_of(work)),
                  .uid = base::hash_text(kube::uid_of(work)),
                  .from_folder = from_folder});
  }
  record->hub_version = kube::version_of(work);
  const bool new_body = take_body(*record, work);
  const bool new_status = !from_folder && take_status(*record, work);
  if (new_body || new_status) save(*record);
  store_.commit_if_large();
  return {record, new_body || new_status};
}

bool WorkCache::take_body(WorkEntry& record, const Json& work) {
  const Json metadata = essential_metadata(work);
  const Json& spec = base::at(work, {"spec"});
  const auto body = base::hash_json(metadata) + (3 * base::hash_json(spec));
  if (body == record.body) return false;
  std::string text = fmt::format(R"({{"metadata":{},"spec":{}}})", base::to_json(metadata), base::to_json(spec));

  record.body = body;
  record.id = base::hash_text(work::Owner::of(work).id);
  record.suspended = base::flag(spec, {"suspendDispatching"});
  record.terminating = kube::is_terminating(work);
  record.finalizer_settled |= record.from_folder || kube::has_finalizer(work, work::kFinalizer);
  for (auto& object : record.objects) object.listed = false;
  for (const auto& manifest : base::items(spec, {"workload", "manifests"})) {
    if (!apply::identity_problem(manifest).empty()) continue;
    track(record, pack(kube::ObjectKey::of(manifest))).list_with(apply::Controls::of(manifest));
  }
  store_.put(Table::works, record.name, std::move(text));
  return true;
}

bool WorkCache::take_status(WorkEntry& record, const Json& work) {
  const Json& on_hub = base::at(work, {"status"});
  const auto hash = hash_unless_null(on_hub);
  if (std::exchange(record.hub_status, hash) == hash || hash == record.status) return false;

  // Somebody else wrote it: the hub's controllers, an operator, or the agent before this one.
  Json merged = status(record);
  if (merged.is_null()) {
    merged = on_hub;
  } else {
    status::take_foreign_conditions(merged, on_hub);
  }
  set_status(record, merged);
  // Only we write observedGeneration, and only after adding the finalizer, unless no manifest can be read.
  const Json& applied = status::find_condition(on_hub, status::kApplied);
  const bool readable =
      std::ranges::any_of(record.objects, [](const InventoryEntry& each) { return each.listed && !each.keep; });
  const bool judged_by_us =
      base::integer(applied, {"observedGeneration"}, -1) == base::integer(work, {"metadata", "generation"});
  record.finalizer_settled |= base::text(applied, {"status"}) == "True" || (judged_by_us && readable);
  for (const auto& entry : base::items(on_hub, {"manifestStatuses"})) {
    const auto key = status::key_of_entry(entry);
    if (names_an_object(key) && record.find(pack(key)) == nullptr)
      track(record, pack(key)).read_only = status::is_read_only(entry);
  }
  return true;
}

void WorkCache::drop(WorkEntry& record) {
  const WorkEntryPtr alive_until_done = find(record.name);
  while (!record.objects.empty()) untrack(record, std::string(record.objects.back().key));
  for (const Table table : {Table::records, Table::works, Table::statuses}) store_.erase(table, record.name);
  record.gone = true;
  records_.erase(record.name);
}

Json WorkCache::body(const WorkEntry& record) {
  if (store_.uncommitted(Table::works, record.name)) store_.commit();
  const auto text = store_.get(Table::works, record.name);
  return text ? base::parse_json(*text) : Json();
}

Json WorkCache::status(const WorkEntry& record) {
  const auto text = record.status != 0 ? store_.get(Table::statuses, record.name) : std::nullopt;
  return text ? base::parse_json_clipped(*text) : Json();
}

void WorkCache::set_status(WorkEntry& record, const Json& status) {
  const auto hash = hash_unless_null(status);
  if (hash == record.status) return;
  store_.put(Table::statuses, record.name, base::to_json(status));
  record.status = hash;
}

void WorkCache::save(WorkEntry& record) {
  if (record.gone) return;
  std::string text = base::to_json(record.to_stored());
  const auto hash = base::hash_text(text);
  if (std::exchange(record.saved, hash) != hash) store_.put(Table::records, record.name, std::move(text));
}

void WorkCache::forget_stored() {
  for (const auto& [name, record] : records_) record->body = record->status = record->hub_status = record->saved = 0;
}

InventoryEntry& WorkCache::track(WorkEntry& record, const std::string& key) {
  if (InventoryEntry* known = record.find(key)) return *known;
  claims_.emplace(base::hash_text(key), &record);
  return record.objects.emplace_back(InventoryEntry{.key = key});
}

void WorkCache::untrack(WorkEntry& record, const std::string& key) {
  const auto [first, last] = claims_.equal_range(base::hash_text(key));
  const auto claim = std::find_if(first, last, [&](const auto& each) { return each.second == &record; });
  if (claim != last) claims_.erase(claim);
  std::erase_if(record.objects, [&](const InventoryEntry& each) { return each.key == key; });
}

std::vector<WorkEntryPtr> WorkCache::claimants(std::string_view key) const {
  std::vector<WorkEntryPtr> found;
  for (auto [claim, last] = claims_.equal_range(base::hash_text(key)); claim != last; ++claim) {
    if (claim->second->find(key) != nullptr) found.push_back(find(claim->second->name));
  }
  return found;
}

std::optional<apply::Holder> WorkCache::holder_of(const Json& live, const WorkEntry& asker) const {
  const auto key = kube::ObjectKey::of(live);
  const auto id = base::hash_text(kube::label(live, work::kPermanentId));
  // Copies of one Work share its id. Between those, the name on the object decides.
  auto candidates = id == asker.id ? std::vector<WorkEntryPtr>() : claimants(pack(key));
  if (auto named = find(kube::annotation(live, work::kWorkName))) candidates.insert(candidates.begin(), named);

  for (const auto& record : candidates) {
    if (record.get() == &asker || record->id != id || record->terminating) continue;
    for (const auto& object : record->objects) {
      // A suspended Work's new revision is not in force, so it has not let go of what that revision dropped.
      if ((object.listed || record->suspended) && !object.read_only && object.is(key)) {
        return apply::Holder{.work = record->name, .overwrite = object.overwrite};
      }
    }
  }
  return std::nullopt;
}

std::optional<apply::Holder> WorkCache::last_holder_of(const std::string& key, const WorkEntry& asker) const {
  if (!std::ranges::any_of(asker.objects, [&](const InventoryEntry& each) { return each.refused && each.key == key; }))
    return std::nullopt;
  for (const auto& record : claimants(key)) {
    const InventoryEntry& object = *record->find(key);
    const bool holds = (object.listed || record->suspended) && !object.read_only && !object.refused &&
                       object.memory.manifest_hash != 0;
    if (holds && !record->terminating) return apply::Holder{.work = record->name, .overwrite = object.overwrite};
  }
  return std::nullopt;
}

bool WorkCache::another_work_waits(const Json& live, const WorkEntry& leaver) const {
  const std::string key = pack(kube::ObjectKey::of(live));
  return std::ranges::any_of(claimants(key), [&](const WorkEntryPtr& record) {
    const InventoryEntry& object = *record->find(key);
    return record.get() != &leaver && !record->suspended && !record->terminating && object.listed && !object.read_only;
  });
}

}  // namespace controller
