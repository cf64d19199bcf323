#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "apply/converge.hpp"
#include "status/readiness.hpp"

// All that is kept in memory for a Work. Its manifests and its status are in the store.
namespace controller {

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
  apply::Memory memory;
  status::Readiness readiness;
  // What the status describes, and what the watch last showed.
  Version reported_version = 0;
  Version observed_version = 0;
  // Keeps the watch on its kind open.
  std::shared_ptr<void> watch;
  bool listed = false;
  bool overwrite = false;
  bool keep = false;
  bool read_only = false;
  // At the last look it was another's.
  bool refused = false;
  // The last look left nothing to do.
  bool settled = false;
  // A Namespace or CRD in which an object was kept or handed over.
  bool shelters = false;
  // At the version `judged`, it held nothing but the manifest. Not stored.
  bool wholly_ours = false;

  void list_with(const apply::Controls& controls);
  [[nodiscard]] bool is(const kube::ObjectKey& live) const;
  [[nodiscard]] bool needs_look(std::uint64_t manifest_hash) const {
    return !settled || observed_version != reported_version || memory.manifest_hash != manifest_hash ||
           readiness.state == status::Readiness::State::unknown;
  }
};

enum class WorkState : std::uint8_t { pending, applied, failed, suspended, deleting };
inline constexpr std::array<std::string_view, 5> kStateNames{"pending", "applied", "failed", "suspended", "deleting"};

enum class Urgency : std::uint8_t { none, backlog, overdue, fresh };

struct WorkEntry {
  std::string name;
  std::vector<InventoryEntry> objects;
  // Hashes. `body` and `status` are of the stored rows; 0 is none.
  std::uint64_t uid = 0;
  std::uint64_t id = 0;
  std::uint64_t body = 0;
  std::uint64_t status = 0;
  bool from_folder = false;
  bool suspended = false;
  bool terminating = false;
  // It has had the finalizer, or was applied without: either way the agent must not add it.
  bool finalizer_settled = false;
  // The deletion guard has let its present deletions through.
  bool admitted = false;

  // What follows is not stored.
  WorkState state = WorkState::pending;
  bool in_conflict = false;
  bool held = false;
  bool awaits_finalizers = false;
  status::Readiness::State readiness = status::Readiness::State::unknown;
  bool in_list = false;
  bool gone = false;
  // To be taken up again when a link returns.
  bool unfinished = true;
  bool awaiting = false;
  bool busy = false;
  // One of its objects changed while it was busy.
  bool dirty = false;
  Urgency queued = Urgency::none;
  std::uint16_t failures = 0;
  // For fields that the member dropped: when to offer them again, and how often soon, after a change to a CRD.
  std::uint8_t quick_field_retries = 0;
  base::Clock::time_point retry_fields_at;
  std::uint32_t taken_as = 0;
  std::uint64_t saved = 0;
  std::uint64_t hub_status = 0;
  std::string hub_version;
  base::Clock::time_point reported_at;
  base::Clock::time_point due = base::Clock::time_point::max();

  // Valid until the next `co_await`. Null if there is none.
  InventoryEntry* find(std::string_view key);
  // Whether this is set for the object, under any key that stands for it.
  [[nodiscard]] bool says(bool InventoryEntry::* control, const base::Json& live) const;

  [[nodiscard]] base::Json to_stored() const;
  static WorkEntry from_stored(std::string_view name, const base::Json& stored);
};

using WorkEntryPtr = std::shared_ptr<WorkEntry>;

}  // namespace controller
