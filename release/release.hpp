#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/time.hpp"
#include "release/digest.hpp"

namespace release {

// Waves go in the order of their numbers, and all that is neither a hook, a Namespace nor a CRD is in this one.
inline constexpr int kMainWave = 0;

// When a Helm hook is due. Only a release that has not started says this.
struct Hook {
  std::optional<int> wave_at_install;
  std::optional<int> wave_at_upgrade;
  // A Job or a Pod, which must succeed before the next wave.
  bool completes = false;

  bool operator==(const Hook&) const = default;
};

// One revision of one Work.
struct Member {
  std::string work;
  // All zero for an idle hook that has never landed.
  Digest digest;
  int wave = kMainWave;
  // The Work's pass lands it manifest by manifest, as its dependencies allow.
  bool gated = false;
  // A hook that is not due. It stays as it last landed, and counts as applied and ready.
  bool idle = false;
  // Of a hook that completes: tells this run from that of any other release. Otherwise 0.
  std::uint64_t run = 0;
  std::optional<Hook> hook;

  bool operator==(const Member&) const = default;
};

// The unit that waits, lands, is judged and goes back. A Work on its own is a release of one.
struct Release {
  // In the order of their Works' names. A release without members asks for all to be removed.
  std::vector<Member> members;
  // The time in which the release must become ready.
  std::optional<base::Duration> trial;
  // The release does not wait for a change window.
  bool urgent = false;

  // These come from a list.
  std::string name;
  Digest id;
  std::int64_t sequence = 0;
  // The site's own fact, fixed at the start: the set is being installed here, and not upgraded.
  bool installs = false;

  [[nodiscard]] bool is_listed() const { return id != Digest(); }
  bool operator==(const Release&) const = default;
};

// A release never changes, so states share it. Null stands for none.
using ReleasePtr = std::shared_ptr<const Release>;
inline ReleasePtr share(Release release) { return std::make_shared<const Release>(std::move(release)); }

// Each is null if the release has none for this Work.
const Member* member_in(const ReleasePtr& release, std::string_view work);
const Digest* digest_in(const ReleasePtr& release, std::string_view work);
// The same revision, in the same run.
bool has_member(const ReleasePtr& release, const Member& member);
// A copy in which these members stand for their Works.
ReleasePtr with_members(const ReleasePtr& release, std::vector<Member> members);
// Whether both are releases from the same list, or else ask for the same objects.
bool is_same(const ReleasePtr& one, const ReleasePtr& other);

base::Json to_json(const Release& release);
// Throws base::Error.
Release release_from(const base::Json& json);

}  // namespace release
