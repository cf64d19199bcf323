// What Works have to do with each other's objects.
#include <algorithm>

#include "apply/contents.hpp"
#include "controller/work_cache.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using base::Json;

}  // namespace

Claims WorkCache::claims_on(const std::string& key, const Json& live, const WorkEntry& asker) const {
  Claims claims{.contested = claimants(key).size() > 1 || orphans.has(key)};
  claims.holder = live.is_null() ? last_holder_of(key, asker) : holder_of(live, asker);
  if (!live.is_null() && kube::annotation(live, work::kWorkName) != asker.name) {
    const auto writer = find(kube::annotation(live, work::kWorkName));
    if (writer && writer->find(key) != nullptr && is_paused(*writer)) claims.paused_work = writer->name;
  }
  const InventoryEntry* own = find_in(asker.objects_, key);
  if (live.is_null() || (own != nullptr && own->listed && !asker.stored_.terminating)) return claims;
  claims.wanted_by_another = another_work_waits(live, asker);
  claims.handed_over_by = orphans.handed_over_by(key);
  add_contents(claims, live, asker);
  return claims;
}

std::optional<apply::Holder> WorkCache::holder_of(const Json& live, const WorkEntry& asker) const {
  const auto key = kube::ObjectKey::of(live);
  const auto id = base::hash_text(kube::label(live, work::kPermanentId));
  // Copies of one Work share its id. Between those, the name on the object decides.
  auto candidates = id == asker.stored_.id ? std::vector<WorkEntryPtr>() : claimants(pack(key));
  if (auto named = find(kube::annotation(live, work::kWorkName))) candidates.insert(candidates.begin(), named);

  for (const auto& entry : candidates) {
    if (entry.get() == &asker || entry->stored_.id != id || entry->stored_.terminating) continue;
    for (const auto& object : entry->objects_) {
      // A held Work's new revision is not in force, so it has not let go of what that revision dropped.
      if ((object.listed || entry->is_held()) && !object.read_only && object.is(key)) {
        return apply::Holder{.work = entry->name, .overwrite = object.overwrite};
      }
    }
  }
  return std::nullopt;
}

std::optional<apply::Holder> WorkCache::last_holder_of(const std::string& key, const WorkEntry& asker) const {
  if (!std::ranges::any_of(asker.objects_, [&](const InventoryEntry& each) { return each.refused && each.key == key; }))
    return std::nullopt;
  for (const auto& entry : claimants(key)) {
    const InventoryEntry& object = *entry->find(key);
    const bool holds =
        (object.listed || entry->is_held()) && !object.read_only && !object.refused && object.memory.manifest_hash != 0;
    if (holds && !entry->stored_.terminating) return apply::Holder{.work = entry->name, .overwrite = object.overwrite};
  }
  return std::nullopt;
}

bool WorkCache::another_work_waits(const Json& live, const WorkEntry& leaver) const {
  const std::string key = pack(kube::ObjectKey::of(live));
  return std::ranges::any_of(claimants(key), [&](const WorkEntryPtr& entry) {
    const InventoryEntry& object = *entry->find(key);
    return entry.get() != &leaver && !entry->stored_.suspended && !entry->stored_.terminating && object.listed &&
           !object.read_only;
  });
}

void WorkCache::add_contents(Claims& claims, const Json& container, const WorkEntry& owner) const {
  if (!apply::is_container(kube::ObjectKey::of(container))) return;
  for (const auto& [name, entry] : entries_) {
    for (const auto& object : entry->objects_) {
      if (object.refused || !apply::contains(container, unpack(object.key))) continue;
      if (!entry->stored_.terminating && (object.listed || entry->is_held())) {
        claims.holds_wanted = fmt::format("{} of Work {}", unpack(object.key).describe(), name);
      } else if (entry.get() != &owner && !object.read_only) {
        claims.emptied_by = name;
      }
    }
  }
}

void WorkCache::note_orphaned(const WorkEntry& entry, const Json& live, bool handed_over) {
  const work::Owner last_holder{.name = entry.name, .id = std::string(kube::label(live, work::kPermanentId))};
  orphans.add(pack(kube::ObjectKey::of(live)), last_holder, handed_over);
}

bool WorkCache::defines_group(std::string_view group) const {
  const auto defines = [suffix = fmt::format(".{}", group)](const InventoryEntry& each) {
    return each.listed && each.key.ends_with(suffix) && unpack(each.key).kind == "CustomResourceDefinition";
  };
  return std::ranges::any_of(entries_,
                             [&](const auto& entry) { return std::ranges::any_of(entry.second->objects_, defines); });
}

}  // namespace controller
