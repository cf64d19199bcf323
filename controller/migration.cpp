#include "controller/migration.hpp"

#include "controller/revisions.hpp"
#include "status/work_status.hpp"

namespace controller {
namespace {

using base::Json;
using release::ReleasePtr;
using store::Table;

// Formats 1 and 2 stored the newest revision, and said by these numbers which one was in force.
enum class WasInForce : std::uint8_t { unknown, newest, earlier, none };

Json take_row(store::Store& store, Table table, const std::string& key) {
  Json row = base::parse_json(store.get(table, key).value_or("null"));
  if (!row.is_null()) store.erase(table, key);
  return row;
}

Json with_new_keys(Json record) {
  const auto rename = [](Json& row, std::string_view from, std::string_view to) {
    base::ensure(row, {to}) = Json(base::at(row, {from}));
  };
  for (const auto& field : base::Object(base::fields(record, {"objects"}))) {
    Json& object = base::ensure(record, {"objects", field.key()});
    // The earliest stores have a fingerprint of another kind. Their objects are compared afresh, as by a new store.
    if (base::find(object, {"governed"}) != nullptr) rename(object, "intent", "manifestHash");
    rename(object, "governed", "fingerprint");
    rename(object, "judged", "reportedVersion");
  }
  rename(record, "rollbackUntold", "rollbackUnannounced");
  base::ensure(record, {"release"}) = release::to_json(release::Nothing());
  return record;
}

}  // namespace

WorkEntry migrate_work(store::Store& store, const std::string& name) {
  const Json record = take_row(store, Table::records, name);
  WorkEntry entry = WorkEntry::from_record(name, with_new_keys(record));
  // What the earlier rules called unready may be ready by today's, and may never change again.
  for (auto& object : entry.objects)
    object.follow_up.pending = object.readiness.state == status::Readiness::State::progressing;
  Json work = take_row(store, Table::works, name);
  const Json earlier = take_row(store, Table::values, "in-force/" + name);
  const Json last_ready = take_row(store, Table::values, "last-ready/" + name);
  const release::Trial trial{base::Duration(base::integer(take_row(store, Table::values, "trial/" + name), {"spent"}))};
  const Json said = base::parse_json_clipped(store.get(Table::statuses, name).value_or("null"));
  for (const auto& [key, reported] : plan::entries_by_key(said)) {
    if (InventoryEntry* object = entry.find(key)) object->last_run = status::run_mark_in(reported);
  }
  if (status::is_deletion_blocked(said)) entry.stored.guard = plan::Guard::blocked;
  if (base::flag(record, {"admitted"})) entry.stored.guard = plan::Guard::approved;
  if (work.is_null()) entry.stored.body = 0;
  if (work.is_null()) return entry;

  Revisions revisions(store);
  const auto add = [&](const Json& holder, std::int64_t generation) -> ReleasePtr {
    if (holder.is_null()) return nullptr;
    Json then = work;
    base::ensure(then, {"spec", "workload"}) = base::at(holder, {"spec", "workload"});
    const std::string text = release::revision_of(then);
    const auto digest = revisions.add_newest(entry, text, generation);
    return release::share(Revision::of(base::parse_json(text), "", nullptr).as_release(digest));
  };
  const ReleasePtr back_to = add(last_ready, base::integer(last_ready, {"generation"}));
  const ReleasePtr landed = add(earlier, base::integer(earlier, {"generation"}));
  const ReleasePtr newest = add(work, base::integer(work, {"metadata", "generation"}));
  entry.accepted = entry.revisions.front().digest;
  base::erase(work, {"spec", "workload"});
  store.put(Table::works, name, base::to_json(work));

  const auto was = static_cast<WasInForce>(base::integer(record, {"inForce"}));
  const ReleasePtr failed = base::flag(record, {"rejected"}) ? newest : nullptr;
  const ReleasePtr to = was == WasInForce::earlier && !base::flag(earlier, {"partial"}) ? landed : newest;
  if (was == WasInForce::unknown || (was == WasInForce::none && failed)) {
    entry.in_force = plan::infer_in_force(work, said, newest);
  } else if (const Json* rolled_back = base::find(earlier, {"rolledBack"})) {
    entry.in_force = release::RolledBack{landed, failed, std::string(base::text(*rolled_back, {"cause"}))};
  } else if (was != WasInForce::none && base::flag(record, {"wasReady"}) && (!landed || to == landed)) {
    entry.in_force = release::Settled{to, to};
  } else if (was != WasInForce::none) {
    entry.in_force = release::Rolling{to, back_to, landed ? landed : newest, trial};
  }
  return entry;
}

}  // namespace controller
