#pragma once

#include "apply/updater.hpp"

namespace apply {

// What is known from the last write of an object. Zero: there was none.
struct LastApplied {
  // Of the manifest and the rules for its kind.
  std::uint64_t manifest_hash = 0;
  // Of what the server then stored.
  std::uint64_t fingerprint = 0;
  Mutations mutations;
  // Where the object is not what the manifest says, and the server's warnings.
  std::string remark;
  // The member dropped a field, and may take it after its CRD or its server has been upgraded.
  bool incomplete = false;
};

std::uint64_t manifest_hash_of(const Manifest& manifest, const interpret::Interpreter& interpreter);

// Nothing but the live object's version bears on an update to this manifest.
bool needs_no_read(const Manifest& manifest, const interpret::Interpreter& interpreter);

enum class Drift : std::uint8_t {
  possible,
  none,
  // No change, and the object holds nothing that an update would have to keep.
  none_and_wholly_ours,
};
Drift drift_of(const Manifest& manifest, const base::Json& live, const LastApplied& last_applied,
               const interpret::Interpreter& interpreter);

struct Applied {
  // The object after the write. Null if it has changed, come or gone since it was read.
  base::Json object;
  LastApplied last_applied;
  bool wholly_ours = false;
};

// Makes one object what its manifest says, once that has been decided. Each write throws base::Error.
class ObjectWriter {
 public:
  ObjectWriter(const Member& member, const kube::Resource& resource, const Manifest& manifest)
      : client(member, resource, manifest), manifest_(manifest), interpreter_(member.interpreter) {}

  [[nodiscard]] base::Task<Applied> create() const;
  // The version is the proof of ownership: if anybody has touched the object since, the write conflicts.
  [[nodiscard]] base::Task<Applied> replace_unread(std::uint64_t version) const;
  [[nodiscard]] base::Task<Applied> update(const base::Json& live, LastApplied last, Updater::History history,
                                           bool hub_changed) const;

  const ObjectClient client;

 private:
  [[nodiscard]] base::Json whole_manifest() const;
  [[nodiscard]] base::Task<Applied> restamp(const base::Json& live, bool is_ours) const;
  [[nodiscard]] Applied remember(const base::Json& desired, Updated updated) const;

  const Manifest& manifest_;
  interpret::Interpreter& interpreter_;
};

}  // namespace apply
