#include "controller/record_rows.hpp"

#include <algorithm>

namespace controller {
namespace {

using base::Json;
using store::Table;

// A row's key is one of these letters, and then its key in that table of the store.
constexpr std::array<std::pair<char, Table>, 4> kRecordedTables{
    {{'w', Table::records}, {'r', Table::revisions}, {'o', Table::orphans}, {'v', Table::values}}};
// The first is always recorded. The others are the hub's rules and the Cluster's labels, which belong to the contents.
constexpr std::array<std::string_view, 3> kRecordedValues{kRecentDeletions, "hubInterpreters", "clusterLabels"};

std::optional<Table> table_of(std::string_view key) {
  for (const auto& [letter, table] : kRecordedTables) {
    if (key.starts_with(letter)) return table;
  }
  return std::nullopt;
}

// The Work has never changed, and nothing has happened to it that its spec does not tell.
bool has_no_history(const WorkEntry& entry) {
  const release::ReleasePtr target = release::target_of(entry.in_force);
  const auto is_plain = [](const InventoryEntry& each) {
    return !each.adopted && each.last_run.run == status::JobRun::none;
  };
  return entry.is_first_generation() && !entry.is_deleted() && target && !target->trial &&
         entry.stored.guard == plan::Guard::unasked && std::ranges::all_of(entry.objects, is_plain);
}

std::vector<WorkEntryPtr> all_entries(const WorkCache& cache) {
  std::vector<WorkEntryPtr> entries;
  for (const auto& [name, entry] : cache.entries()) entries.push_back(entry);
  return entries;
}

}  // namespace

std::string RecordRows::key_for(Table table, std::string_view key) const {
  const auto* found = std::ranges::find(kRecordedTables, table, &std::pair<char, Table>::second);
  const bool is_recorded_value =
      with_contents_ ? std::ranges::count(kRecordedValues, key) > 0 : key == kRecentDeletions;
  if (found == kRecordedTables.end() || (table == Table::values && !is_recorded_value) ||
      (table == Table::revisions && !with_contents_))
    return {};
  return found->first + std::string(key);
}

std::string RecordRows::key_for(const WorkEntry& entry) { return 'w' + entry.name; }

bool RecordRows::is_of_a_work(std::string_view key) { return table_of(key) == Table::records; }

std::vector<std::string> RecordRows::all_keys() const {
  std::vector<std::string> keys;
  for (const auto& [name, entry] : cache_.entries()) keys.push_back(key_for(*entry));
  cache_.store.each(Table::orphans,
                    [&](std::string_view key, std::string_view) { keys.push_back(key_for(Table::orphans, key)); });
  for (const std::string_view name : kRecordedValues) {
    if (std::string key = key_for(Table::values, name); !key.empty()) keys.push_back(std::move(key));
  }
  return keys;
}

std::vector<std::string> RecordRows::revisions_of(std::string_view key) const {
  std::vector<std::string> keys;
  const WorkEntryPtr entry = with_contents_ && is_of_a_work(key) ? cache_.find(key.substr(1)) : nullptr;
  for (std::size_t index = 0; entry && index < entry->revisions.size(); ++index)
    keys.push_back(key_for(Table::revisions, entry->revisions[index].digest.hex()));
  return keys;
}

std::optional<std::string> RecordRows::value_of(std::string_view key) const {
  const std::optional<Table> table = table_of(key);
  if (!table || key_for(*table, key.substr(1)).empty()) return std::nullopt;
  if (table != Table::records) return cache_.store.get(*table, key.substr(1));
  const WorkEntryPtr entry = cache_.find(key.substr(1));
  if (!entry) return std::nullopt;
  // Of a Work that is about to land for the first time there is nothing to know yet, so it need not wait for a write.
  // Nor is there of one without a history, unless a node must do without its source.
  const bool says_nothing =
      std::holds_alternative<release::Nothing>(entry->in_force) || (!with_contents_ && has_no_history(*entry));
  if (says_nothing && entry->set.empty() && !entry->held) return std::nullopt;
  Json row = entry->to_record(Detail::lasting);
  if (with_contents_) base::ensure(row, {"work"}) = cache_.store.get(Table::works, entry->name).value_or("");
  return base::to_json(row);
}

void RecordRows::gather(store::Store& gathered, std::string_view key, std::string_view value) {
  if (const auto table = table_of(key)) gathered.put(*table, key.substr(1), std::string(value));
  gathered.commit_if_large();
}

void RecordRows::restore(store::Store& gathered) {
  // All is read once before anything changes, so that a row which cannot be read leaves the cache whole.
  gathered.each(Table::records, [](std::string_view name, std::string_view text) {
    WorkEntry::from_record(name, base::parse_json(text));
  });
  for (const WorkEntryPtr& entry : all_entries(cache_)) {
    if (!gathered.get(Table::records, entry->name)) cache_.drop(*entry);
  }
  std::vector<std::string> changed;
  gathered.each(Table::records, [&](std::string_view name, std::string_view text) {
    if (value_of(key_for(Table::records, name)) != text) changed.emplace_back(name);
  });
  for (const std::string& name : changed)
    restore_work(gathered, name, base::parse_json(gathered.get(Table::records, name).value()));
  gathered.each(Table::values,
                [&](std::string_view name, std::string_view text) { cache_.store.set_value(name, std::string(text)); });
  gathered.each(Table::orphans,
                [&](std::string_view key, std::string_view text) { cache_.orphans.restore(key, text); });
  cache_.store.commit();
}

void RecordRows::restore_work(store::Store& gathered, std::string_view name, const Json& row) {
  WorkEntry restored = WorkEntry::from_record(name, row);
  std::vector<WorkEntry::StoredRevision> at_hand;
  if (const WorkEntryPtr old = cache_.find(name)) {
    // Its revisions stay stored: one of them may be the way back, which a record without contents only names.
    at_hand = std::exchange(old->revisions, {});
    cache_.drop(*old);
  }
  const auto work = base::text(row, {"work"});
  const std::size_t named = restored.revisions.size();
  std::erase_if(restored.revisions, [&](const WorkEntry::StoredRevision& each) {
    if (std::erase_if(at_hand, [&](const auto& stored) { return stored.digest == each.digest; }) > 0) return false;
    auto text = gathered.get(Table::revisions, each.digest.hex());
    if (text) cache_.store.put(Table::revisions, each.digest.hex(), text);
    return !text;
  });
  restored.stored.outdated = !restored.stored.absent && (work.empty() || restored.revisions.size() < named);
  std::ranges::copy(at_hand, std::back_inserter(restored.revisions));
  // The source will not bring back a Work that it no longer has, and its objects must still be pruned one day.
  const base::Object known{{"name", name}};
  cache_.store.put(Table::works, name,
                   work.empty() ? base::to_json(base::Object{{"metadata", known}}) : std::string(work));
  const WorkEntryPtr entry = cache_.add(std::move(restored));
  if (entry->list) cache_.trust.read_list(*entry, base::at(cache_.whole(*entry), {"spec", "workload"}));
  cache_.save(*entry);
  cache_.store.commit_if_large();
}

void RecordRows::forget_releases() {
  for (const WorkEntryPtr& entry : all_entries(cache_)) {
    // With trusted keys, even an old sequence keeps older releases from being played again.
    if (!entry->list || !cache_.trust.has_keys()) cache_.drop(*entry);
    if (!entry->at_source.gone) entry->in_force = release::Settled{release::share({})};
    cache_.save(*entry);
  }
  cache_.store.commit();
}

}  // namespace controller
