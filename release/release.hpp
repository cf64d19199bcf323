#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/time.hpp"
#include "release/digest.hpp"

namespace release {

// One revision of one Work.
struct Member {
  std::string work;
  Digest digest;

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

  bool operator==(const Release&) const = default;
};

// A release never changes, so states share it. Null stands for none.
using ReleasePtr = std::shared_ptr<const Release>;
inline ReleasePtr share(Release release) { return std::make_shared<const Release>(std::move(release)); }

// Null if the release has no revision of this Work.
const Digest* digest_in(const ReleasePtr& release, std::string_view work);
bool has_member(const ReleasePtr& release, const Member& member);
// A copy in which this member stands for its Work.
ReleasePtr with_member(const ReleasePtr& release, Member member);
// Whether both are releases that ask for the same objects.
bool is_same(const ReleasePtr& one, const ReleasePtr& other);

base::Json to_json(const Release& release);
// Throws base::Error.
Release release_from(const base::Json& json);

}  // namespace release
