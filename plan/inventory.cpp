#include "plan/inventory.hpp"

#include <algorithm>

#include "status/work_status.hpp"

namespace plan {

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

void InventoryEntry::begin_look() {
  observed_version = 0;
  settled = false;
}

void InventoryEntry::end_look(const base::Json& live, bool nothing_left, bool only_the_manifest) {
  reported_version = version_token(live);
  settled = nothing_left;
  wholly_ours = only_the_manifest;
  if (observed_version == 0) observed_version = reported_version;
}

// A manifest of a cluster-scoped kind may name a namespace, which counts for nothing.
bool InventoryEntry::is(const kube::ObjectKey& live) const {
  if (!key.ends_with(live.name)) return false;
  kube::ObjectKey written = unpack(key);
  if (live.ns.empty()) written.ns.clear();
  return pack(written) == pack(live);
}

StatusEntries entries_by_key(const base::Json& status) {
  StatusEntries entries;
  for (const auto& each : base::items(status, {"manifestStatuses"}))
    entries.emplace(pack(status::key_of_entry(each)), each);
  return entries;
}

const InventoryEntry* find_in(const Inventory& inventory, std::string_view key) {
  const auto found = std::ranges::find(inventory, key, &InventoryEntry::key);
  return found == inventory.end() ? nullptr : &*found;
}

apply::KeepPolicy keep_policy_of(const Inventory& inventory, const base::Json& live) {
  using apply::KeepPolicy;
  const auto key = kube::ObjectKey::of(live);
  const KeepPolicy on_object = apply::Controls::of(live).keep;
  KeepPolicy stated = KeepPolicy::unknown;
  for (const auto& each : inventory) {
    if (stated != KeepPolicy::always && each.keep != KeepPolicy::unknown && each.is(key)) stated = each.keep;
  }
  return on_object == KeepPolicy::always || stated == KeepPolicy::unknown ? on_object : stated;
}

bool says(const Inventory& inventory, bool InventoryEntry::* control, const base::Json& live) {
  const auto key = kube::ObjectKey::of(live);
  return std::ranges::any_of(inventory, [&](const InventoryEntry& each) { return each.*control && each.is(key); });
}

}  // namespace plan
