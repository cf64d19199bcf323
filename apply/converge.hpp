#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "apply/comparison.hpp"
#include "apply/member.hpp"
#include "apply/ownership.hpp"

namespace apply {

// What is known from the last write of an object. Zero: there was none.
struct Memory {
  // Of the manifest and the rules for its kind.
  std::uint64_t manifest_hash = 0;
  // Of what the server then stored. Zero also if a release with another way to take it made the write.
  std::uint64_t fingerprint = 0;
  Mutations mutations;
  // Where the object is not what the manifest says, and the server's warnings.
  std::string remark;
  // The member dropped a field, and may take it after its CRD or its server has been upgraded.
  bool incomplete = false;
};

std::uint64_t manifest_hash_of(const Manifest& manifest, const interpret::Interpreter& interpreter);

struct Situation {
  const work::Owner& owner;
  std::function<std::optional<Holder>(const base::Json& live)> holder_of;
  // The deletion guard, asked just before an object is deleted to be made again.
  std::function<bool(const base::Json& live)> may_delete;
  // Whose turn it is to create the object again, if not this Work's.
  std::optional<Holder> last_holder;
  Memory memory;
  // The Work's status says that this revision was applied, which counts where there is no memory.
  bool reported_applied = false;
  // The member may have come to know more fields.
  bool retry_dropped_fields = false;
  bool online = true;
  bool suspended = false;
  bool may_repair = true;
  // Create without reading first, which saves a request if true and costs one if not.
  bool expect_absent = false;
  // The live object, if a watch has just shown it.
  base::Json seen;
  // Not empty: at this resourceVersion the object was wholly the Work's, so an update need not read it first.
  std::string wholly_ours_at;
};

enum class Outcome : std::uint8_t {
  created,
  updated,
  adopted,
  // Deleted and made again, for a change that is immutable.
  replaced,
  unchanged,
  // Drift undone.
  repaired,
  recreated,
  // Looked at only: suspended or ReadOnly.
  observed,
  // It has drifted, but may not be repaired yet.
  postponed,
  // Left alone until the list of Works is complete.
  waiting,
  conflict,
  failed,
};

std::string_view name_of(Outcome outcome);

struct Result {
  Outcome outcome = Outcome::failed;
  std::string problem;
  // The object as it now is, whoever's it is; null if it is absent or could not be read.
  base::Json live;
  // Whether the Work may report on `live`.
  bool ours = false;
  // `live` holds nothing that an update would have to keep.
  bool wholly_ours = false;
  // What a write replaced, if that was read.
  base::Json before;
  Memory memory;
  bool transient = false;
  // The failure will last until somebody changes the manifest or the member.
  bool lasting = false;
  // The deletion guard keeps it from being made again.
  bool held = false;
  base::Duration retry_after{0};
  std::string missing_namespace;

  // Takes the cause of a failure from any exception.
  void fail_with(const std::exception& error);
};

// Makes one object what its manifest says, if the Work may. Failures are in the result.
base::Task<Result> converge(const Member& member, const kube::Resource& resource, const Manifest& manifest,
                            Situation situation);

}  // namespace apply
