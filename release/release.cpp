#include "release/release.hpp"

#include <algorithm>

namespace release {

const Digest* digest_in(const ReleasePtr& release, std::string_view work) {
  if (!release) return nullptr;
  const auto found = std::ranges::lower_bound(release->members, work, std::less<>(), &Member::work);
  return found != release->members.end() && found->work == work ? &found->digest : nullptr;
}

bool has_member(const ReleasePtr& release, const Member& member) {
  const Digest* digest = digest_in(release, member.work);
  return digest != nullptr && *digest == member.digest;
}

ReleasePtr with_member(const ReleasePtr& release, Member member) {
  Release copy = release ? *release : Release();
  auto place = std::ranges::lower_bound(copy.members, member.work, {}, &Member::work);
  if (place == copy.members.end() || place->work != member.work) place = copy.members.emplace(place);
  *place = std::move(member);
  return share(std::move(copy));
}

bool is_same(const ReleasePtr& one, const ReleasePtr& other) {
  return one && other && (one == other || one->members == other->members);
}

base::Json to_json(const Release& release) {
  base::Object json;
  if (release.trial) json["trial"] = release.trial->count();
  if (release.urgent) json["urgent"] = true;
  base::Object& members = json["members"].emplace_object();
  for (const Member& member : release.members) members[member.work] = member.digest.hex();
  return json;
}

Release release_from(const base::Json& json) {
  Release release{.urgent = base::flag(json, {"urgent"})};
  if (const auto trial = base::integer(json, {"trial"}); trial > 0) release.trial = base::Duration(trial);
  for (const auto& member : base::fields(json, {"members"}))
    release.members.push_back({member.key(), Digest::parse(base::text(member.value()))});
  std::ranges::sort(release.members, {}, &Member::work);
  return release;
}

}  // namespace release
