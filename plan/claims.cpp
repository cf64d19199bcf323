#include "plan/claims.hpp"

#include <algorithm>
#include <unordered_set>

#include "apply/contents.hpp"
#include "work/keys.hpp"

namespace plan {

using base::Json;

void ClaimIndex::add(Claimant& work) {
  for (const auto& object : work.objects) index_.emplace(base::hash_text(object.key), &work);
}

InventoryEntry& ClaimIndex::track(Claimant& work, const std::string& key) {
  if (InventoryEntry* known = work.find(key)) return *known;
  index_.emplace(base::hash_text(key), &work);
  return work.objects.emplace_back(InventoryEntry{.key = key});
}

void ClaimIndex::untrack(Claimant& work, const std::string& key) {
  const auto [first, last] = index_.equal_range(base::hash_text(key));
  const auto claim = std::find_if(first, last, [&](const auto& each) { return each.second == &work; });
  if (claim != last) index_.erase(claim);
  on_untracked(key, work);
  std::erase_if(work.objects, [&](const InventoryEntry& each) { return each.key == key; });
}

void ClaimIndex::list(Claimant& work, const std::vector<apply::Manifest>& manifests) {
  for (auto& object : work.objects) object.listed = false;
  for (const auto& manifest : manifests) {
    if (manifest.identified) track(work, pack(manifest.key)).list_with(manifest.controls);
  }
}

std::vector<Claimant*> ClaimIndex::claimants(std::string_view key) const {
  std::vector<Claimant*> found;
  for (auto [claim, last] = index_.equal_range(base::hash_text(key)); claim != last; ++claim) {
    if (claim->second->find(key) != nullptr) found.push_back(claim->second);
  }
  return found;
}

Claims ClaimIndex::claims_on(const std::string& key, const Json& live, const Claimant& asker) const {
  Claims claims{.owner = live.is_null() ? last_owner_of(key, asker) : owner_of(live, asker),
                .contested = claimants(key).size() > 1};
  if (live.is_null()) return claims;
  Claimant* writer = named(kube::annotation(live, work::kWorkName));
  if (writer != nullptr && writer != &asker && writer->find(key) != nullptr && is_paused(*writer))
    claims.paused_work = writer->name;
  const InventoryEntry* own = find_in(asker.objects, key);
  if (own != nullptr && own->listed && !asker.terminating) return claims;

  claims.wanted_by_another = std::ranges::any_of(claimants(key), [&](Claimant* work) {
    const InventoryEntry& object = *work->find(key);
    return work != &asker && !work->suspended && !work->terminating && object.listed && !object.read_only;
  });
  if (!apply::is_container(kube::ObjectKey::of(live))) return claims;
  each_object([&](const Claimant& work, const InventoryEntry& object) {
    if (object.refused || !apply::contains(live, unpack(object.key))) return;
    if (work.wants(object)) {
      claims.holds_wanted = fmt::format("{} of Work {}", unpack(object.key).describe(), work.name);
    } else if (&work != &asker && !object.read_only) {
      claims.emptied_by = work.name;
    }
  });
  return claims;
}

std::optional<apply::Owner> ClaimIndex::owner_of(const Json& live, const Claimant& asker) const {
  const auto key = kube::ObjectKey::of(live);
  const auto id = base::hash_text(kube::label(live, work::kPermanentId));
  // Copies of one Work share its id. Between those, the name on the object decides.
  auto candidates = id == asker.id ? std::vector<Claimant*>() : claimants(pack(key));
  if (Claimant* writer = named(kube::annotation(live, work::kWorkName))) candidates.insert(candidates.begin(), writer);
  for (const Claimant* work : candidates) {
    if (work == &asker || work->id != id) continue;
    for (const auto& object : work->objects) {
      if (work->wants(object) && !object.read_only && object.is(key)) return apply::Owner{work->name, object.overwrite};
    }
  }
  return std::nullopt;
}

std::optional<apply::Owner> ClaimIndex::last_owner_of(const std::string& key, const Claimant& asker) const {
  const InventoryEntry* own = find_in(asker.objects, key);
  if (own == nullptr || !own->refused) return std::nullopt;
  for (Claimant* work : claimants(key)) {
    const InventoryEntry& object = *work->find(key);
    if (work->wants(object) && !object.read_only && !object.refused && object.last_applied.manifest_hash != 0)
      return apply::Owner{work->name, object.overwrite};
  }
  return std::nullopt;
}

bool ClaimIndex::defines_group(std::string_view group) const {
  bool found = false;
  each_object([&, suffix = fmt::format(".{}", group)](const Claimant&, const InventoryEntry& object) {
    found |= object.listed && object.key.ends_with(suffix) && unpack(object.key).kind == "CustomResourceDefinition";
  });
  return found;
}

void ClaimIndex::each_object(const std::function<void(const Claimant&, const InventoryEntry&)>& visit) const {
  std::unordered_set<const Claimant*> visited;
  for (const auto& [hash, work] : index_) {
    if (!visited.insert(work).second) continue;
    for (const auto& object : work->objects) visit(*work, object);
  }
}

}  // namespace plan
