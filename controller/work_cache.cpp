#include "controller/work_cache.hpp"

#include "controller/migration.hpp"

namespace controller {

using base::Json;
using store::Table;
using store::Worth;

WorkCache::WorkCache(store::Store& on_disk, Trust trusted)
    : store(on_disk), trust(std::move(trusted)), revisions(on_disk), orphans(on_disk) {
  claims.named = [this](std::string_view name) { return find(name).get(); };
  std::vector<std::string> of_earlier_formats;
  store.each(Table::records, [&](std::string_view name, std::string_view text) {
    const Json record = base::parse_json(text);
    if (base::find(record, {"release"}) == nullptr) return of_earlier_formats.push_back(std::string(name));
    add(WorkEntry::from_record(name, record))->saved = base::hash_text(text);
  });
  for (const auto& name : of_earlier_formats) {
    save(*add(migrate_work(store, name)));
    store.commit_if_large();
  }
  for (const auto& [set, entry] : lists) trust.read_list(*entry, base::at(whole(*entry), {"spec", "workload"}));
}

WorkEntryPtr WorkCache::add(WorkEntry entry) {
  auto added = std::make_shared<WorkEntry>(std::move(entry));
  entries_.emplace(added->name, added);
  claims.add(*added);
  if (added->list) lists[added->set] = added;
  return added;
}

WorkEntryPtr WorkCache::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : found->second;
}

std::vector<WorkEntryPtr> WorkCache::claimants(std::string_view key) const {
  std::vector<WorkEntryPtr> found;
  for (const plan::Claimant* each : claims.claimants(key)) found.push_back(find(each->name));
  return found;
}

WorkEntryPtr WorkCache::list_of(const WorkEntry& member) const {
  const auto found = member.list ? lists.end() : lists.find(member.set);
  return found == lists.end() ? nullptr : found->second;
}

std::vector<WorkEntryPtr> WorkCache::members_of(const WorkEntry& list) const {
  std::vector<WorkEntryPtr> members;
  for (const auto& [name, entry] : entries_) {
    if (!entry->list && entry->set == list.set) members.push_back(entry);
  }
  return members;
}

bool WorkCache::is_needed(const WorkEntry& member) const {
  const WorkEntryPtr list = list_of(member);
  return !member.set.empty() &&
         (release::names(member.in_force, member.name) || (list && release::names(list->in_force, member.name)));
}

bool WorkCache::lacks_part_of(const release::ReleasePtr& release) const {
  return release && std::ranges::any_of(release->members, [&](const release::Member& each) {
           const WorkEntryPtr entry = each.idle ? nullptr : find(each.work);
           return entry && !entry->has_revision(each.digest);
         });
}

void WorkCache::save(WorkEntry& entry) {
  if (entry.at_source.gone) return;
  std::string text = base::to_json(entry.to_record());
  const auto hash = base::hash_text(text);
  if (std::exchange(entry.saved, hash) == hash) return;
  const auto lasting = base::hash_json(entry.to_record(Detail::lasting));
  const bool must_last = std::exchange(entry.saved_lasting, lasting) != lasting;
  store.put(Table::records, entry.name, std::move(text), must_last ? Worth::lasting : Worth::rebuildable);
}

void WorkCache::drop(WorkEntry& entry) {
  const WorkEntryPtr alive_until_done = find(entry.name);
  while (!entry.objects.empty()) claims.untrack(entry, std::string(entry.objects.back().key));
  for (const auto& revision : entry.revisions) store.erase(Table::revisions, revision.digest.hex());
  for (const Table table : {Table::records, Table::works, Table::statuses}) store.erase(table, entry.name);
  entry.at_source.gone = true;
  if (entry.list) lists.erase(entry.set);
  entries_.erase(entry.name);
}

void WorkCache::forget_stored() {
  orphans.forget_stored();
  for (const auto& [name, entry] : entries_) {
    entry->stored.body = entry->stored.status = entry->at_source.status = entry->saved = entry->saved_lasting = 0;
    entry->revisions.clear();
  }
}

Json WorkCache::work(const WorkEntry& entry) {
  if (store.uncommitted(Table::works, entry.name)) store.commit();
  return entry.revisions.empty() ? Json() : base::parse_json(store.get(Table::works, entry.name).value_or("null"));
}

Json WorkCache::whole(const WorkEntry& entry) {
  Json whole = work(entry);
  Json newest = whole.is_null() ? Json() : revisions.load(entry.revisions.front().digest);
  if (newest.is_null()) return nullptr;
  if (Json& workload = base::ensure(newest, {"workload"}); !workload.is_null())
    base::ensure(whole, {"spec", "workload"}) = std::move(workload);
  return whole;
}

void WorkCache::each_whole(const std::function<void(const Json&)>& visit) {
  for (const auto& [name, entry] : entries_) {
    if (const Json work = whole(*entry); !work.is_null()) visit(work);
  }
}

Json WorkCache::status(const WorkEntry& entry) {
  const auto text = entry.stored.status != 0 ? store.get(Table::statuses, entry.name) : std::nullopt;
  return text ? base::parse_json_clipped(*text) : Json();
}

void WorkCache::set_status(WorkEntry& entry, const Json& status) {
  const auto hash = hash_unless_null(status);
  if (std::exchange(entry.stored.status, hash) != hash)
    store.put(Table::statuses, entry.name, base::to_json(status), Worth::rebuildable);
}

}  // namespace controller
