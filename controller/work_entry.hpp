#pragma once

#include "controller/freshness.hpp"
#include "plan/plan.hpp"
#include "plan/standing.hpp"
#include "release/list.hpp"

namespace controller {

using plan::InventoryEntry;
using plan::Observation;
using plan::Observed;
using plan::pack;
using plan::Revision;
using plan::Step;
using plan::unpack;
using plan::Verb;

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

// `lasting`: only what no agent could find out again from the member and the source of Works.
enum class Detail : std::uint8_t { lasting, all };

// What is known of a set beside the state of its release. The entry of the set's list has it.
struct ListState {
  // These two are stored: the highest sequence that the site has taken, and the fingerprint of the key that signed it.
  std::int64_t sequence = 0;
  std::uint64_t signer = 0;
  // Empty if the list is refused, and `problem` says why.
  std::optional<release::List> list;
  std::string problem;
  // Null until all members have arrived.
  release::ReleasePtr assembled;
  // From the list's last pass: what keeps the next release waiting, and a hash of all that members act on.
  release::Held blocked_by;
  std::uint64_t signature = 0;
  release::Report::State reported = release::Report::State::progressing;
  // Counts starts and rollbacks. A member's pass that began before one must stop.
  unsigned turns = 0;
  // By Work: a manifest that is refused a port, a host or a quota, and the refusal.
  std::map<std::string, std::pair<apply::Manifest, std::string>> contentions;

  [[nodiscard]] bool is_outdated() const { return list && list->sequence < sequence; }
  // Null if the list does not name the Work, or is not to be followed.
  [[nodiscard]] const release::Member* member(std::string_view work) const;
};

// How a member of a set fared in its last pass.
struct MemberOutcome {
  // The revision and the run that the pass was to bring about.
  release::Digest digest;
  std::uint64_t run = 0;
  release::Outcome outcome;

  bool operator==(const MemberOutcome&) const = default;
};

// All that is kept in memory for a Work. Its manifests and its status are in the store.
struct WorkEntry : plan::Claimant {
  struct Stored {
    // Hashes. `body` and `status` are of what is stored; 0 is none.
    std::uint64_t uid = 0;
    std::uint64_t body = 0;
    std::uint64_t status = 0;
    plan::Guard guard = plan::Guard::unasked;
    bool from_folder = false;
    // The Work has had the finalizer, or was applied without: either way the agent must not add it.
    bool finalizer_settled = false;
    // The source has a newer revision, which another agent may have applied.
    bool outdated = false;
    // The Work was rolled back, and no Event has said so yet.
    bool rollback_unannounced = false;
    // The source no longer has the Work, but a release needs it. If somebody took its finalizer off, its objects stay.
    bool absent = false;
    bool keeps_objects = false;
  };

  struct AtSource {
    // These two are stored.
    SeenMetadata seen;
    std::uint64_t status = 0;
    base::Clock::time_point changed_at;
    base::Clock::time_point reported_at;
    bool in_list = false;
    // The Work is being fetched whole.
    bool awaited = false;
    bool gone = false;
  };

  // Changed by the WorkQueue alone.
  struct QueueState {
    base::Clock::time_point due = base::Clock::time_point::max();
    std::uint32_t taken_as = 0;
    std::uint16_t failures = 0;
    Urgency queued = Urgency::none;
    bool busy = false;
    // One of the Work's objects changed during its pass.
    bool dirty = false;
    // The Work is to be taken up again when a link returns.
    bool unfinished = true;
  };

  struct StoredRevision {
    release::Digest digest;
    // The last generation of the Work that had this revision. 0 for a mix of two revisions.
    std::int64_t generation = 0;
  };

  explicit WorkEntry(std::string work) : Claimant{.name = std::move(work)} {}
  static WorkEntry from_record(std::string_view name, const base::Json& record);
  [[nodiscard]] base::Json to_record(Detail detail = Detail::all) const;
  [[nodiscard]] bool has_unreported_status() const {
    return !stored.from_folder && !stored.absent && stored.status != at_source.status;
  }

  [[nodiscard]] bool has_revision(const release::Digest& digest) const;
  [[nodiscard]] bool is_first_generation() const { return revisions.size() == 1 && revisions.front().generation == 1; }
  [[nodiscard]] bool is_deleted() const { return terminating || stored.absent; }

  Stored stored;
  AtSource at_source;
  QueueState queue;
  // The newest comes first. Empty while the store lacks the Work.
  std::vector<StoredRevision> revisions;
  // The newest revision that may be acted on. With trusted keys it is the last that a signed list named, or all zero.
  release::Digest accepted;
  // Of a list or a release of one. A member of a set has none, unless it has yet to join the set's release.
  release::InForce in_force;
  // The set that the Work is a member of, or the list of. Empty for a release of one.
  std::string set;
  std::unique_ptr<ListState> list;
  std::unique_ptr<MemberOutcome> outcome;
  // From the last pass.
  plan::Standing standing;
  bool in_conflict = false;
  FieldRetries field_retries;
  // Hashes: of the row as it was last written, of its lasting part, and of the revisions whose objects are marked as
  // listed.
  std::uint64_t saved = 0;
  std::uint64_t saved_lasting = 0;
  std::uint64_t listed_for = 0;
};

using WorkEntryPtr = std::shared_ptr<WorkEntry>;

}  // namespace controller
