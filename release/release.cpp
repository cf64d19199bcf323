#include "release/release.hpp"

#include <algorithm>

namespace release {

const Member* member_in(const ReleasePtr& release, std::string_view work) {
  if (!release) return nullptr;
  const auto found = std::ranges::lower_bound(release->members, work, std::less<>(), &Member::work);
  return found != release->members.end() && found->work == work ? &*found : nullptr;
}

const Digest* digest_in(const ReleasePtr& release, std::string_view work) {
  const Member* member = member_in(release, work);
  return member != nullptr && member->digest != Digest() ? &member->digest : nullptr;
}

bool has_member(const ReleasePtr& release, const Member& member) {
  const Member* found = member_in(release, member.work);
  return found != nullptr && found->digest == member.digest && found->run == member.run;
}

ReleasePtr with_members(const ReleasePtr& release, std::vector<Member> members) {
  Release copy = release ? *release : Release();
  std::ranges::sort(members, {}, &Member::work);
  const std::vector<Member> before = std::exchange(copy.members, {});
  std::ranges::set_union(members, before, std::back_inserter(copy.members), {}, &Member::work, &Member::work);
  return share(std::move(copy));
}

bool is_same(const ReleasePtr& one, const ReleasePtr& other) {
  if (!one || !other || one->id != other->id) return false;
  const auto is_same_revision = [](const Member& a, const Member& b) {
    return a.work == b.work && a.digest == b.digest;
  };
  return one == other || one->is_listed() || std::ranges::equal(one->members, other->members, is_same_revision);
}

base::Json to_json(const Release& release) {
  base::Object json;
  if (release.is_listed()) json = {{"name", release.name}, {"id", release.id.hex()}, {"installs", release.installs}};
  if (release.trial) json["trial"] = release.trial->count();
  if (release.urgent) json["urgent"] = true;
  base::Object& members = json["members"].emplace_object();
  for (const Member& each : release.members) {
    base::Json& member = members[each.work] = each.digest.hex();
    if (each.wave != kMainWave || each.gated || each.idle || each.run != 0)
      member = {{"digest", each.digest.hex()},
                {"wave", each.wave},
                {"gated", each.gated},
                {"idle", each.idle},
                {"run", each.run}};
  }
  return json;
}

Release release_from(const base::Json& json) {
  Release release{.urgent = base::flag(json, {"urgent"}),
                  .name = std::string(base::text(json, {"name"})),
                  .installs = base::flag(json, {"installs"})};
  if (const auto id = base::text(json, {"id"}); !id.empty()) release.id = Digest::parse(id);
  if (const auto trial = base::integer(json, {"trial"}); trial > 0) release.trial = base::Duration(trial);
  for (const auto& field : base::fields(json, {"members"})) {
    const base::Json& each = field.value();
    release.members.push_back(
        {.work = field.key(),
         .digest = Digest::parse(each.is_string() ? base::text(each) : base::text(each, {"digest"})),
         .wave = static_cast<int>(base::integer(each, {"wave"})),
         .gated = base::flag(each, {"gated"}),
         .idle = base::flag(each, {"idle"}),
         .run = static_cast<std::uint64_t>(base::integer(each, {"run"}))});
  }
  std::ranges::sort(release.members, {}, &Member::work);
  return release;
}

}  // namespace release
