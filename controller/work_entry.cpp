#include "controller/work_entry.hpp"

#include <algorithm>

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
  visit("shelters", object.shelters);
  visit("settled", object.settled);
}

template <class T, class Visit>
void each_stored_field_of_work(T& record, Visit visit) {
  visit("uid", record.uid);
  visit("id", record.id);
  visit("body", record.body);
  visit("status", record.status);
  visit("fromFolder", record.from_folder);
  visit("suspended", record.suspended);
  visit("terminating", record.terminating);
  visit("finalizerSettled", record.finalizer_settled);
  visit("admitted", record.admitted);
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

Version version_token(const base::Json& live) {
  if (live.is_null()) return kAbsent;
  const Version number = kube::version_number(kube::version_of(live));
  return number != 0 ? number : base::hash_text(kube::version_of(live));
}

std::string pack(const kube::ObjectKey& key) {
  const std::string_view ns = key.ns == "default" ? std::string_view() : key.ns;
  std::string packed;
  packed.reserve(key.group.size() + key.kind.size() + ns.size() + key.name.size() + 3);
  packed.append(key.group).append("/").append(key.kind).append("/").append(ns).append("/").append(key.name);
  return packed;
}

kube::ObjectKey unpack(std::string_view packed) {
  kube::ObjectKey key;
  for (std::string* part : {&key.group, &key.kind, &key.ns}) {
    const auto end = packed.find('/');
    *part = packed.substr(0, end);
    packed.remove_prefix(end + 1);
  }
  key.name = packed;
  return key;
}

void InventoryEntry::list_with(const apply::Controls& controls) {
  listed = true;
  overwrite = controls.overwrite;
  keep = controls.keep;
  read_only = controls.strategy == apply::Strategy::read_only;
}

// A manifest of a cluster-scoped kind may name a namespace, which counts for nothing.
bool InventoryEntry::is(const kube::ObjectKey& live) const {
  if (!key.ends_with(live.name)) return false;
  kube::ObjectKey written = unpack(key);
  if (live.ns.empty()) written.ns.clear();
  return pack(written) == pack(live);
}

bool WorkEntry::says(bool InventoryEntry::* control, const base::Json& live) const {
  const auto key = kube::ObjectKey::of(live);
  return std::ranges::any_of(objects, [&](const InventoryEntry& each) { return each.*control && each.is(key); });
}

InventoryEntry* WorkEntry::find(std::string_view key) {
  const auto found = std::ranges::find(objects, key, &InventoryEntry::key);
  return found == objects.end() ? nullptr : &*found;
}

base::Json WorkEntry::to_stored() const {
  base::Object stored(10);
  each_stored_field_of_work(*this, writing_to(stored));
  base::Object& by_key = stored["objects"].emplace_object();
  for (const auto& object : objects)
    each_stored_field_of_object(object, writing_to(by_key[object.key].emplace_object()));
  return stored;
}

WorkEntry WorkEntry::from_stored(std::string_view name, const base::Json& stored) {
  WorkEntry record{.name = std::string(name)};
  each_stored_field_of_work(record, reading_from(stored));
  for (const auto& field : base::fields(stored, {"objects"})) {
    InventoryEntry& object = record.objects.emplace_back(InventoryEntry{.key = field.key()});
    each_stored_field_of_object(object, reading_from(field.value()));
    // Until the watch's first list says otherwise.
    object.observed_version = object.reported_version;
  }
  return record;
}

}  // namespace controller
