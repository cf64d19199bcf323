#pragma once

#include <set>

#include "controller/reconciler.hpp"

namespace controller {

// How one manifest fared in a pass.
struct Placement {
  const apply::Manifest* manifest = nullptr;
  apply::Outcome outcome = apply::Outcome::unchanged;
  std::string problem;
  bool transient = false;
  bool lasting = false;
  // The deletion guard keeps it from being made again.
  bool held = false;
  // It failed while putting back a deleted object.
  bool recreating = false;
  // Its entry in manifestStatuses.
  base::Json entry;

  // Set if the member was asked. These count only once the entry is in the stored status.
  std::optional<Version> reported_version;
  bool settled = false;
  bool wholly_ours = false;
  std::string uid;
};

// Applies one manifest after another, asking the member only about those that may need it.
class Placer {
 public:
  // `look_at_all`: also at objects that are known to be right.
  Placer(Pass& pass, bool suspended, bool look_at_all);

  base::Task<Placement> place(apply::Manifest& manifest);
  // The entry for this object in the status as it was when the pass began, or null.
  [[nodiscard]] const base::Json& earlier_entry(const std::string& key) const;

 private:
  base::Task<kube::Resource> resolve(const apply::Manifest& manifest);
  std::string admit(apply::Manifest& manifest, const kube::Resource& resource);
  base::Task<> look(Placement& placement, const kube::Resource& resource, const std::string& key);
  void note_outcome(const apply::Manifest& manifest, const apply::Result& result, const std::string& key);
  void await_dropped_fields(const apply::Manifest& manifest);
  base::Task<> reflect(Placement& placement, const base::Json& live, const std::string& tracked_key);

  Pass& pass_;
  Workshop& shop_;
  WorkEntry& record_;
  bool suspended_;
  bool look_at_all_;
  bool applied_before_;
  bool reported_applied_;
  bool retries_fields_;
  bool awaits_fields_ = false;
  bool listed_twice_ = false;
  std::map<std::string, base::Json> earlier_;
  std::set<std::string> placed_;
  // The groups of the CRDs that this pass has written.
  std::set<std::string, std::less<>> new_groups_;
};

}  // namespace controller
