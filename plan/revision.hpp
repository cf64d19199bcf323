#pragma once

#include "apply/manifest.hpp"
#include "release/advance.hpp"

namespace plan {

// What keeps manifests of a Work's next revision from landing.
struct Unlanded {
  // A dependency has failed, or manifests wait for each other.
  bool failed = false;
  // What no waiting will fix: a mistyped dependency, one outside the scope, or a broken override.
  std::vector<std::string> mistakes;
  bool out_of_scope = false;
};

// What one pass keeps the member at, for one Work, and what it may do to that end.
struct Revision {
  // `whole`: the manifests are those of one revision. `partial`: only some of the next revision's have landed, or
  // none. `on_trial` is whole too.
  enum class Stage : std::uint8_t { whole, partial, on_trial, rolled_back, removing };

  work::Owner owner;
  std::string uid;
  // In the order in which to apply them.
  std::vector<apply::Manifest> manifests;
  Stage stage = Stage::whole;
  release::Permits permits;
  // The Work's generations: the one that the verdict is about, and the newest.
  std::int64_t generation = 0;
  std::int64_t newest_generation = 0;
  bool preserve = false;
  // The Work's deletions pass the guard.
  bool confirmed = false;
  // For the user: why the release was rolled back, or what its trial waits for.
  std::string verdict;
  Unlanded unlanded;
  // Why the Work, as the hub has it, is not acted on. Empty if it is trusted, or if the site has no trusted keys.
  std::string untrusted;
  bool is_member = false;
  // The Work is a hook that is not due.
  bool is_idle = false;

  // `stored` is the parsed text of release::revision_of().
  static Revision of(base::Json stored, std::string_view ns, const apply::Customize& customize);
  [[nodiscard]] bool is_removing() const { return stage == Stage::removing; }
  [[nodiscard]] bool only_observes() const {
    return permits.writes == release::Permits::Writes::none && !is_removing();
  }
  [[nodiscard]] bool undoes() const { return permits.deletes == release::Permits::Deletes::undo; }
  // The indexes of the manifests, in the order in which the Work lists them.
  [[nodiscard]] std::vector<std::size_t> as_listed() const;
  // This revision as a release of one, with the longest trial that its manifests name.
  [[nodiscard]] release::Release as_release(const release::Digest& digest) const;
};

// Whether the manifest may have to wait while others of its revision land.
inline bool is_gated(const apply::Manifest& manifest) {
  return manifest.override_failed || !manifest.controls.dependencies.empty();
}
// The indexes of the manifests of `next` that `in_force` does not have as they are.
std::vector<std::size_t> changed_manifests(const std::vector<apply::Manifest>& in_force,
                                           const std::vector<apply::Manifest>& next);
// Puts a manifest, as the hub wrote it, in the place of the one for the same object.
void replace_manifest(base::Array& manifests, const base::Json& manifest);
// Gives the manifests in force, each with its age. Unless they were `rolled_back` to, those that only the newest
// revision has are added, and all are numbered as that revision lists them, since the hub finds a status by number.
std::vector<apply::Manifest> beside_newest(std::vector<apply::Manifest> in_force, std::vector<apply::Manifest> newest,
                                           bool rolled_back);

}  // namespace plan
