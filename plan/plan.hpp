#pragma once

#include <functional>
#include <map>

#include "plan/claims.hpp"
#include "plan/revision.hpp"

// Every decision about a Work's objects. The agent carries the steps out and `diff` prints them.
namespace plan {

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
  detach,
  orphan,
  remove,
  await,
  // For either. `block`: by the deletion guard.
  wait,
  block,
  fail,
  // For a Job that has run, and that somebody has removed since.
  finished,
  // For an object that a rollback would otherwise prune. It stays the Work's.
  spare,
  // For a Namespace of another Work that lacks some of the manifest's labels or annotations.
  share,
};

struct Step {
  Verb verb;
  std::string key;
  // Empty for an object that the Work lets go of.
  std::optional<std::size_t> manifest;
  // For the user.
  std::string why;
  // A failure that waiting will not fix, and one that a second try may fix.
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
  [[nodiscard]] bool has_failed() const { return ended_in({Verb::fail, Verb::conflict, Verb::block}); }
};

struct Observed {
  // One for each manifest.
  std::vector<Observation> manifests;
  std::map<std::string, Observation, std::less<>> leaving;
  // What was left waiting at the end.
  std::vector<Step> waits;

  [[nodiscard]] bool all_applied() const;
};

using ClaimsOn = std::function<Claims(const std::string& key, const base::Json& live)>;

// What the deletion guard has made of a Work's present deletions. It approves or blocks them all together, and a block
// lasts until somebody confirms them or none is left.
enum class Guard : std::uint8_t { unasked, approved, blocked };

struct PlanContext {
  const interpret::Interpreter& interpreter;
  // The list of Works is complete and current.
  bool online = true;
  // Every Work that was known when this one last changed has arrived, so all claims are known.
  bool claims_known = true;
  // The member's record shows that no other agent has acted on newer Works.
  bool store_is_latest = false;
  // Ask about every object, also those that are known to be right.
  bool thorough = false;
  bool first_try = false;
  bool retry_dropped_fields = false;
  // What the Work's status says.
  bool applied_before = false;
  bool reported_applied = false;
  // An object's entry of manifestStatuses, or null.
  std::function<base::Json(const std::string& key)> reported = [](const std::string&) { return base::Json(); };
  // The scope has only some namespaces, and deleting a CRD would reach into all.
  bool confined = false;
  // Empty if there is no deletion guard.
  std::optional<Guard> guard;
  bool guard_has_room = true;
  // Whether this object has the port, the host or the quota that another Work of the release is refused for.
  std::function<bool(const base::Json& live)> is_in_the_way = [](const base::Json&) { return false; };
  std::function<bool(const std::string& key)> repairs_rest = [](const std::string&) { return false; };
};

// The manifest is not the one that was last written.
bool hub_changed(const InventoryEntry& object, const Observation& observation, const PlanContext& now);

// The keys of the objects to let go of, in order: all of a deleted Work's, or those that it no longer lists.
std::vector<std::string> leaving_order(const Revision& in_force, const Inventory& inventory);

// The next steps, as far as they can be known. With none, or only waits, the pass is over.
std::vector<Step> next_steps(const Revision& in_force, const Inventory& inventory, const Observed& observed,
                             const ClaimsOn& claims, const PlanContext& now);

}  // namespace plan
