#pragma once

#include <functional>
#include <map>

#include "apply/ownership.hpp"
#include "controller/gate.hpp"
#include "controller/inventory.hpp"

// Every decision about a Work's objects. The agent carries the steps out and `diff` prints them. Nothing here does I/O.
namespace controller {

// One stored revision of a Work, ready to be applied.
struct Revision {
  work::Owner owner;
  std::string uid;
  std::int64_t generation = 0;
  // By the hub or by a pause: its objects are only looked at.
  bool suspended = false;
  bool deleting = false;
  bool has_finalizer = false;
  bool preserve = false;
  // Its deletions pass the guard.
  bool confirmed = false;
  // In the order in which to apply them.
  std::vector<apply::Manifest> manifests;
  Held held;

  // The longest that its manifests name.
  [[nodiscard]] std::optional<base::Duration> rollback_after() const;
  [[nodiscard]] bool is_rolled_back() const { return !held.rolled_back.empty(); }
  // The indexes of the manifests, in the order in which the Work lists them.
  [[nodiscard]] std::vector<std::size_t> as_listed() const;
  static Revision of(base::Json stored, const apply::Customize& customize);
};

enum class Verb : std::uint8_t {
  // These ask the member, and end a plan: what follows depends on the answer.
  resolve,
  read,
  validate,
  survey,
  // For a manifest. `skip`: nothing calls for a look. `observe`: suspended or ReadOnly. `postpone`: repairs rest.
  skip,
  unchanged,
  observe,
  create,
  update,
  adopt,
  recreate,
  postpone,
  conflict,
  // For an object that the Work lets go of. `forget`: it is gone, or not the Work's. `await`: finalizers keep it.
  // `orphan`: deleting it would lose data.
  forget,
  hand_over,
  release,
  orphan,
  remove,
  await,
  // For either. `hold`: by the deletion guard.
  wait,
  hold,
  fail,
  // For a Job that has run, and that somebody has removed since.
  finished,
  // For an object that a rollback would otherwise prune. It stays the Work's.
  spare,
};

struct Step {
  Verb verb;
  std::string key;
  // Empty for an object that the Work lets go of.
  std::optional<std::size_t> manifest;
  // For the user.
  std::string why;
  // A failure that waiting will not mend, and one that a second try may.
  bool lasting = false;
  bool transient = false;
  // A deletion for which the guard must count the Work.
  bool counts = false;
  bool wholly_ours = false;
  // The manifest that a deletion makes way for.
  std::optional<std::size_t> unblocks;
};

// How one object fared in a pass.
struct ManifestResult {
  // The step that ended it. A write that changed nothing counts as `unchanged`.
  Step step;
  // The write undid somebody's edit or deletion, or was to.
  bool is_repair = false;
  // The Work may report on the live object.
  bool ours = false;
  // What a write replaced, if that was read.
  base::Json before;
};

// What a pass has learnt about one object.
struct Observation {
  std::optional<kube::Resource> resource;
  std::uint64_t manifest_hash = 0;
  // The member was asked about it, and `live` is its answer: null if there is no such object.
  bool asked = false;
  bool is_read = false;
  base::Json live;
  // A Job that is gone or going, as it last was.
  base::Json removed_job;
  // Of a Namespace or a CRD, once it has been surveyed: why it must stay, or empty.
  std::optional<std::string> why_stays;
  // The member's no to a write, which the plan may find a way around, and any other failure.
  std::optional<base::Error> refusal;
  std::optional<base::Error> error;
  // The member does not serve its kind.
  bool unserved = false;
  // A dry run has shown that the manifest is valid (empty), or why it is not.
  std::optional<std::string> invalid;
  // How often somebody else's write came first.
  int races = 0;
  // This pass has deleted its predecessor, or what blocked it.
  bool replaced = false;
  bool unblocked = false;
  std::optional<ManifestResult> result;

  [[nodiscard]] bool ended_in(std::initializer_list<Verb> some) const;
  [[nodiscard]] bool wrote() const { return ended_in({Verb::create, Verb::update, Verb::adopt, Verb::recreate}); }
  [[nodiscard]] bool has_failed() const { return ended_in({Verb::fail, Verb::conflict, Verb::hold}); }
};

struct Observed {
  // One for each manifest.
  std::vector<Observation> manifests;
  std::map<std::string, Observation, std::less<>> leaving;
  // What was left waiting at the end.
  std::vector<Step> waits;

  [[nodiscard]] bool all_applied() const;
};

// What other Works have to do with one object.
struct Claims {
  // The live Work whose id it carries. For an absent object, the one whose turn it is to create it.
  std::optional<apply::Holder> holder;
  // Another Work tracks it, or it is an orphan.
  bool contested = false;
  bool wanted_by_another = false;
  // The id of the Work that handed it over and is done with it.
  std::string handed_over_by;
  // Of a Namespace or a CRD: an object in it that some Work still wants, and another Work that is deleting from it.
  std::string holds_wanted;
  std::string emptied_by;
  // Another Work that the site has paused, and whose object this is.
  std::string paused_work;
};
using ClaimsOn = std::function<Claims(const std::string& key, const base::Json& live)>;

struct Circumstances {
  const interpret::Interpreter& interpreter;
  // The list of Works is complete and current.
  bool online = true;
  // Every Work that was known when this one last changed has arrived, so all claims are known.
  bool claims_known = true;
  // Ask about every object, also those that are known to be right.
  bool thorough = false;
  // Look at a suspended Work's objects even if it was never applied.
  bool only_reports = false;
  bool first_try = false;
  bool retry_dropped_fields = false;
  // What the Work's status says.
  bool applied_before = false;
  bool reported_applied = false;
  bool was_held = false;
  // An object's entry of manifestStatuses, or null.
  std::function<base::Json(const std::string& key)> reported = [](const std::string&) { return base::Json(); };
  // The scope has only some namespaces, and deleting a CRD would reach into all.
  bool confined = false;
  // The deletion guard.
  bool guarded = false;
  bool guard_has_room = true;
  bool admitted = false;
  std::function<bool(const std::string& key)> repairs_rest = [](const std::string&) { return false; };
};

// The manifest is not the one that was last written.
bool hub_changed(const InventoryEntry& object, const Observation& observation, const Circumstances& now);

// The keys of the objects to let go of, in order: all of a deleted Work's, or those that it no longer lists.
std::vector<std::string> leaving_order(const Revision& in_force, const Inventory& inventory);

// The next steps, as far as they can be known. With none, or only waits, the pass is over.
std::vector<Step> plan(const Revision& in_force, const Inventory& inventory, const Observed& observed,
                       const ClaimsOn& claims, const Circumstances& now);

}  // namespace controller
