#include "controller/work_entry.hpp"

namespace controller {
namespace {

// One list of fields serves both directions, so that they cannot disagree.
template <class T, class Visit>
void each_stored_field_of_object(T& object, Visit visit) {
  visit("intent", object.memory.manifest_hash);
  // Not "fingerprint", under which the first release keeps a hash of another kind.
  visit("governed", object.memory.fingerprint);
  visit("mutations", object.memory.mutations);
  visit("remark", object.memory.remark);
  visit("incomplete", object.memory.incomplete);
  visit("readiness", object.readiness.state);
  visit("unready", object.readiness.cause);
  visit("judged", object.reported_version);
  visit("listed", object.listed);
  visit("overwrite", object.overwrite);
  visit("keep", object.keep);
  visit("readOnly", object.read_only);
  visit("refused", object.refused);
  visit("settled", object.settled);
  visit("current", object.current);
  visit("adopted", object.adopted);
}

template <class T, class Visit>
void each_stored_field_of_work(T& stored, Visit visit) {
  visit("uid", stored.uid);
  visit("id", stored.id);
  visit("body", stored.body);
  visit("status", stored.status);
  visit("fromFolder", stored.from_folder);
  visit("suspended", stored.suspended);
  visit("terminating", stored.terminating);
  visit("finalizerSettled", stored.finalizer_settled);
  visit("admitted", stored.admitted);
  visit("outdated", stored.outdated);
  visit("inForce", stored.in_force);
  visit("wasReady", stored.was_ready);
  visit("hasLastReady", stored.has_last_ready);
  visit("rejected", stored.rejected);
  visit("rollbackUntold", stored.rollback_untold);
}

template <class T, class Visit>
void each_stored_field_of_source(T& at_source, Visit visit) {
  visit("version", at_source.seen.version);
  visit("generation", at_source.seen.generation);
  visit("statusWriters", at_source.seen.status_writers);
  visit("metadata", at_source.seen.metadata);
  visit("reported", at_source.status);
}

auto writing_to(base::Object& out) {
  return [&out]<class Field>(std::string_view name, const Field& value) {
    if (value == Field{}) return;
    if constexpr (std::is_enum_v<Field>) {
      out[name] = static_cast<int>(value);
    } else {
      out[name] = boost::json::value_from(value);
    }
  };
}

auto reading_from(const base::Json& in) {
  return [&in]<class Field>(std::string_view name, Field& value) {
    if constexpr (std::is_same_v<Field, std::string>) {
      value = base::text(in, {name});
    } else if constexpr (std::is_same_v<Field, apply::Mutations>) {
      for (const auto& each : base::items(in, {name})) value.push_back(static_cast<std::uint64_t>(base::integer(each)));
    } else {
      value = static_cast<Field>(base::flag(in, {name}) ? 1 : base::integer(in, {name}));
    }
  };
}

}  // namespace

base::Duration FieldRetries::postpone(base::Clock::time_point now) {
  // A server takes a moment to follow a changed CRD. Nothing announces the upgrade of a server that keeps answering.
  if (is_due(now)) {
    due_ = now + (quick_ > 0 ? std::chrono::seconds(2) : std::chrono::minutes(10));
    if (quick_ > 0) --quick_;
  }
  return std::chrono::ceil<base::Duration>(due_ - now);
}

base::Json WorkEntry::to_stored() const {
  base::Object stored(16);
  each_stored_field_of_work(stored_, writing_to(stored));
  each_stored_field_of_source(at_source_, writing_to(stored));
  base::Object& by_key = stored["objects"].emplace_object();
  for (const auto& object : objects_)
    each_stored_field_of_object(object, writing_to(by_key[object.key].emplace_object()));
  return stored;
}

WorkEntry WorkEntry::from_stored(std::string_view name, const base::Json& stored) {
  WorkEntry entry{std::string(name)};
  each_stored_field_of_work(entry.stored_, reading_from(stored));
  each_stored_field_of_source(entry.at_source_, reading_from(stored));
  for (const auto& field : base::fields(stored, {"objects"})) {
    InventoryEntry& object = entry.objects_.emplace_back(InventoryEntry{.key = field.key()});
    each_stored_field_of_object(object, reading_from(field.value()));
    // Until the watch's first list says otherwise.
    object.observed_version = object.reported_version;
  }
  return entry;
}

}  // namespace controller
