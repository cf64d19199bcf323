#include "controller/work_entry.hpp"

namespace controller {
namespace {

// One list of fields serves both directions, so that they cannot disagree.
template <class T, class Visit>
void each_stored_field_of_object(T& object, Detail detail, Visit visit) {
  visit("listed", object.listed);
  visit("overwrite", object.overwrite);
  visit("keep", object.keep);
  visit("readOnly", object.read_only);
  visit("adopted", object.adopted);
  visit("runOf", object.last_run.spec);
  visit("run", object.last_run.run);
  if (detail == Detail::lasting) return;
  visit("manifestHash", object.last_applied.manifest_hash);
  visit("fingerprint", object.last_applied.fingerprint);
  visit("mutations", object.last_applied.mutations);
  visit("remark", object.last_applied.remark);
  visit("incomplete", object.last_applied.incomplete);
  visit("readiness", object.readiness.state);
  visit("unready", object.readiness.cause);
  visit("caveat", object.readiness.caveat);
  visit("evidence", object.readiness.evidence);
  visit("trouble", object.follow_up.trouble);
  visit("followUp", object.follow_up.pending);
  visit("judgedSpec", object.follow_up.spec);
  visit("judgedManifest", object.follow_up.manifest);
  visit("staleStatus", object.follow_up.stale_status);
  visit("reportedVersion", object.reported_version);
  visit("refused", object.refused);
  visit("settled", object.settled);
  visit("current", object.current);
}

template <class T, class Visit>
void each_stored_field_of_work(T& entry, Detail detail, Visit visit) {
  visit("id", entry.id);
  visit("suspended", entry.suspended);
  visit("terminating", entry.terminating);
  visit("uid", entry.stored.uid);
  visit("guard", entry.stored.guard);
  visit("fromFolder", entry.stored.from_folder);
  visit("finalizerSettled", entry.stored.finalizer_settled);
  visit("rollbackUnannounced", entry.stored.rollback_unannounced);
  visit("absent", entry.stored.absent);
  visit("keepsObjects", entry.stored.keeps_objects);
  visit("set", entry.set);
  if (detail == Detail::lasting) return;
  visit("body", entry.stored.body);
  visit("status", entry.stored.status);
  visit("outdated", entry.stored.outdated);
  visit("version", entry.at_source.seen.version);
  visit("generation", entry.at_source.seen.generation);
  visit("statusWriters", entry.at_source.seen.status_writers);
  visit("metadata", entry.at_source.seen.metadata);
  visit("reported", entry.at_source.status);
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

const release::Member* ListState::member(std::string_view work) const {
  if (!list || is_outdated()) return nullptr;
  const auto found = std::ranges::lower_bound(list->members, work, std::less<>(), &release::Member::work);
  return found != list->members.end() && found->work == work ? &*found : nullptr;
}

bool WorkEntry::has_revision(const release::Digest& digest) const {
  return std::ranges::count(revisions, digest, &StoredRevision::digest) > 0;
}

base::Json WorkEntry::to_record(Detail detail) const {
  base::Object record(20);
  each_stored_field_of_work(*this, detail, writing_to(record));
  record["release"] = release::to_json(in_force);
  if (list) record["list"] = {{"sequence", list->sequence}, {"signer", list->signer}};
  if (!revisions.empty() && accepted != revisions.front().digest) record["accepted"] = accepted.hex();
  base::Object& generations = record["revisions"].emplace_object();
  for (const auto& revision : revisions) generations[revision.digest.hex()] = revision.generation;
  base::Object& by_key = record["objects"].emplace_object();
  for (const auto& object : objects)
    each_stored_field_of_object(object, detail, writing_to(by_key[object.key].emplace_object()));
  return record;
}

WorkEntry WorkEntry::from_record(std::string_view name, const base::Json& record) {
  WorkEntry entry{std::string(name)};
  each_stored_field_of_work(entry, Detail::all, reading_from(record));
  entry.in_force = release::in_force_from(base::at(record, {"release"}));
  for (const auto& field : base::fields(record, {"revisions"}))
    entry.revisions.push_back({release::Digest::parse(field.key()), base::integer(field.value())});
  if (!entry.revisions.empty()) entry.accepted = entry.revisions.front().digest;
  if (const auto accepted = base::text(record, {"accepted"}); !accepted.empty())
    entry.accepted = release::Digest::parse(accepted);
  if (const base::Json* list = base::find(record, {"list"})) {
    entry.list =
        std::make_unique<ListState>(ListState{.sequence = base::integer(*list, {"sequence"}),
                                              .signer = static_cast<std::uint64_t>(base::integer(*list, {"signer"}))});
  }
  for (const auto& field : base::fields(record, {"objects"})) {
    InventoryEntry& object = entry.objects.emplace_back(InventoryEntry{.key = field.key()});
    each_stored_field_of_object(object, Detail::all, reading_from(field.value()));
    // Until the watch's first list says otherwise.
    object.observed_version = object.reported_version;
  }
  return entry;
}

}  // namespace controller
