#pragma once

#include "controller/freshness.hpp"
#include "controller/gate.hpp"
#include "controller/inventory.hpp"

namespace controller {

enum class WorkState : std::uint8_t { pending, applied, failed, suspended, deleting };
inline constexpr std::array<std::string_view, 5> kStateNames{"pending", "applied", "failed", "suspended", "deleting"};

// How a Work fared in its last pass, for the metrics.
struct Summary {
  WorkState state = WorkState::pending;
  status::Readiness::State readiness = status::Readiness::State::unknown;
  bool in_conflict = false;
  bool held = false;
  bool awaits_finalizers = false;
  Hold hold = Hold::none;
  bool rolled_back = false;
  bool out_of_scope = false;
};

// Which revision the member is held to. `unknown`: the Work's status has yet to be asked.
enum class InForce : std::uint8_t { unknown, newest, earlier, none };

// When to offer the member again the fields that it dropped.
class FieldRetries {
 public:
  [[nodiscard]] bool is_due(base::Clock::time_point now) const { return now >= due_; }
  // The member may know more now.
  void hurry() {
    due_ = {};
    quick_ = 2;
  }
  // After a pass that left fields dropped. Gives the time until the next try.
  base::Duration postpone(base::Clock::time_point now);

 private:
  base::Clock::time_point due_;
  std::uint8_t quick_ = 0;
};

enum class Urgency : std::uint8_t { none, backlog, overdue, fresh };

// All that is kept in memory for a Work. Its manifests and its status are in the store.
class WorkEntry {
 public:
  // Changed by the WorkCache alone.
  struct Stored {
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
    // The source has a newer revision, which another agent may have applied.
    bool outdated = false;
    InForce in_force = InForce::unknown;
    // The revision in force has been ready. If not, one before it may be stored that was.
    bool was_ready = false;
    bool has_last_ready = false;
    // The newest revision was rolled back, and no Event has said so yet.
    bool rejected = false;
    bool rollback_untold = false;

    // The revision in force may have objects that the Work is not known to list.
    [[nodiscard]] bool keeps_dropped() const { return suspended || in_force == InForce::none; }
  };
  // What the source has. Changed by the WorkCache alone.
  struct AtSource {
    // These two are stored.
    Sighting seen;
    std::uint64_t status = 0;
    base::Clock::time_point changed_at;
    base::Clock::time_point reported_at;
    bool in_list = false;
    // It is on its way whole.
    bool awaited = false;
    bool gone = false;
  };
  // Changed by the WorkQueue alone.
  struct Ticket {
    base::Clock::time_point due = base::Clock::time_point::max();
    std::uint32_t taken_as = 0;
    std::uint16_t failures = 0;
    Urgency queued = Urgency::none;
    bool busy = false;
    // One of its objects changed while it was busy.
    bool dirty = false;
    // To be taken up again when a link returns.
    bool unfinished = true;
  };

  explicit WorkEntry(std::string work) : name(std::move(work)) {}
  static WorkEntry from_stored(std::string_view name, const base::Json& stored);
  [[nodiscard]] base::Json to_stored() const;

  [[nodiscard]] const Stored& stored() const { return stored_; }
  [[nodiscard]] const AtSource& at_source() const { return at_source_; }
  [[nodiscard]] const Ticket& ticket() const { return ticket_; }
  [[nodiscard]] const Inventory& objects() const { return objects_; }
  [[nodiscard]] bool has_unreported_status() const {
    return !stored_.from_folder && stored_.status != at_source_.status;
  }
  // Valid until the next `co_await`. Null if there is none.
  InventoryEntry* find(std::string_view key) { return const_cast<InventoryEntry*>(find_in(objects_, key)); }

  const std::string name;
  Summary summary;
  FieldRetries field_retries;

 private:
  friend class WorkCache;
  friend class WorkQueue;

  Stored stored_;
  AtSource at_source_;
  Ticket ticket_;
  Inventory objects_;
  // Of the row as it was last written.
  std::uint64_t saved_ = 0;
};

using WorkEntryPtr = std::shared_ptr<WorkEntry>;

}  // namespace controller
