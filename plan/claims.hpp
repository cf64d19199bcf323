#pragma once

#include <unordered_map>

#include "apply/ownership.hpp"
#include "plan/inventory.hpp"

// What Works have to do with each other's objects.
namespace plan {

// A Work, as far as other Works must know it.
struct Claimant {
  const std::string name;
  // A hash of the id that the Work's objects carry.
  std::uint64_t id = 0;
  bool terminating = false;
  bool suspended = false;
  // The Work's last pass met a hold, so its next revision will probably wait too.
  bool held = false;
  // Only the ClaimIndex adds and removes entries.
  Inventory objects;

  // Valid until the inventory changes. Null if there is none.
  InventoryEntry* find(std::string_view key) { return const_cast<InventoryEntry*>(find_in(objects, key)); }
  // A held Work has not yet let go of what its newest revision drops.
  [[nodiscard]] bool wants(const InventoryEntry& object) const {
    return !terminating && (object.listed || suspended || held);
  }
};

// What other Works have to do with one object.
struct Claims {
  // The live Work whose id the object carries. For an absent object, the Work whose turn it is to create it.
  std::optional<apply::Owner> owner;
  // Another Work tracks the object, or it is an orphan.
  bool contested = false;
  bool wanted_by_another = false;
  // The id of the Work that handed the object over and is done with it.
  std::string handed_over_by;
  // Of a Namespace or a CRD: an object in it that some Work still wants, and another Work that is deleting from it.
  std::string holds_wanted;
  std::string emptied_by;
  // Another Work that the site has paused, and whose object this is.
  std::string paused_work;
};

// Finds the Works that track an object.
class ClaimIndex {
 public:
  // For a Work whose inventory comes from the store.
  void add(Claimant& work);
  InventoryEntry& track(Claimant& work, const std::string& key);
  void untrack(Claimant& work, const std::string& key);
  // Marks just the objects of these manifests as listed. The Work's other objects are then dropped.
  void list(Claimant& work, const std::vector<apply::Manifest>& manifests);

  [[nodiscard]] std::vector<Claimant*> claimants(std::string_view key) const;
  // Orphans are not known here, and are left to the caller.
  [[nodiscard]] Claims claims_on(const std::string& key, const base::Json& live, const Claimant& asker) const;
  // Whether some Work lists a CRD of this group.
  [[nodiscard]] bool defines_group(std::string_view group) const;

  std::function<Claimant*(std::string_view name)> named;
  std::function<bool(const Claimant&)> is_paused = [](const auto&) { return false; };
  std::function<void(const std::string& key, const Claimant& by)> on_untracked = [](const auto&, const auto&) {};

 private:
  [[nodiscard]] std::optional<apply::Owner> owner_of(const base::Json& live, const Claimant& asker) const;
  [[nodiscard]] std::optional<apply::Owner> last_owner_of(const std::string& key, const Claimant& asker) const;
  void each_object(const std::function<void(const Claimant&, const InventoryEntry&)>& visit) const;

  // By the hash of an object's key.
  std::unordered_multimap<std::uint64_t, Claimant*> index_;
};

}  // namespace plan
