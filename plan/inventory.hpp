#pragma once

#include <map>
#include <memory>

#include "apply/object_writer.hpp"
#include "plan/follow_up.hpp"
#include "status/finished_job.hpp"

namespace plan {

// A resourceVersion in eight bytes. 0: not known.
using Version = std::uint64_t;
inline constexpr Version kAbsent = ~Version{0};
// `live` is null for an object that does not exist.
Version version_token(const base::Json& live);

// An ObjectKey as one string, "group/kind/namespace/name". No namespace and "default" come out alike, so that a
// manifest can be indexed before the member has said whether its kind has namespaces.
std::string pack(const kube::ObjectKey& key);
kube::ObjectKey unpack(std::string_view packed);

// An object that a Work lists, or listed and has not let go of yet.
struct InventoryEntry {
  std::string key;
  apply::LastApplied last_applied;
  status::Readiness readiness;
  FollowUp follow_up;
  status::RunMark last_run;
  // What the status describes, and what the watch last showed.
  Version reported_version = 0;
  Version observed_version = 0;
  // Keeps the watch on its kind open.
  std::shared_ptr<void> watch;
  bool listed = false;
  bool overwrite = false;
  apply::KeepPolicy keep = apply::KeepPolicy::unknown;
  bool read_only = false;
  // At the last look the object belonged to somebody else.
  bool refused = false;
  // The last look left nothing to do.
  bool settled = false;
  // At the reported version the object held nothing but the manifest. Not stored.
  bool wholly_ours = false;
  // `readiness` is about the Work's newest manifest for it.
  bool current = false;
  // The object existed before the Work took it over.
  bool adopted = false;

  void list_with(const apply::Controls& controls);
  // Whatever the watch shows from here on is kept for comparison with what the look finds.
  void begin_look();
  // Only once the stored status describes what the look found.
  void end_look(const base::Json& live, bool nothing_left, bool only_the_manifest);

  [[nodiscard]] bool is(const kube::ObjectKey& live) const;
  // Its verdict waits for an operator's first word, or for a read that has failed, so it must end no trial yet.
  [[nodiscard]] bool is_unconfirmed() const {
    return listed && follow_up.pending && readiness.caveat == status::Readiness::Caveat::unconfirmed;
  }
  [[nodiscard]] bool is_untouched() const { return settled && observed_version == reported_version; }
  [[nodiscard]] bool needs_look(std::uint64_t manifest_hash) const {
    return !is_untouched() || last_applied.manifest_hash != manifest_hash ||
           readiness.state == status::Readiness::State::unknown;
  }
};

using Inventory = std::vector<InventoryEntry>;

// A status's entries of manifestStatuses.
using StatusEntries = std::map<std::string, base::Json>;
StatusEntries entries_by_key(const base::Json& status);

// Null if there is none.
const InventoryEntry* find_in(const Inventory& inventory, std::string_view key);
// What the object's last manifest says. The object itself decides if it says `keep`, or if no manifest is known.
apply::KeepPolicy keep_policy_of(const Inventory& inventory, const base::Json& live);
// Whether this is set for the object, under any key that stands for it.
bool says(const Inventory& inventory, bool InventoryEntry::* control, const base::Json& live);

}  // namespace plan
