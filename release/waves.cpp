#include "release/waves.hpp"

#include <algorithm>
#include <climits>

namespace release {
namespace {

Member as_idle(const std::string& work, const Member* last) {
  Member idle = last != nullptr ? *last : Member{work};
  idle.idle = true;
  return idle;
}

// An installation that another release takes over must not repeat what it has done, such as making a password.
bool has_run_in(const Rolling* unfinished, const std::string& work) {
  const Member* last = unfinished != nullptr ? member_in(unfinished->landed, work) : nullptr;
  return last != nullptr && last->digest != Digest() && (last->idle || last->run == 0 || last->wave < unfinished->wave);
}

ReleasePtr with_due_hooks(Release release, const InForce& before) {
  const ReleasePtr landed = landed_in(before);
  const auto* unfinished = std::get_if<Rolling>(&before);
  release.installs = !landed || (unfinished != nullptr && unfinished->to->installs);
  for (Member& member : release.members) {
    const std::optional<Hook> hook = std::exchange(member.hook, std::nullopt);
    if (!hook) continue;
    const std::optional<int> wave = release.installs ? hook->wave_at_install : hook->wave_at_upgrade;
    member.wave = wave.value_or(kMainWave);
    if (hook->completes)
      member.run = base::hash_text(release.id.hex(), static_cast<std::uint64_t>(release.sequence)) | 1;
    if (!wave || (!hook->wave_at_upgrade && has_run_in(unfinished, member.work)))
      member = as_idle(member.work, member_in(landed, member.work));
  }
  return share(std::move(release));
}

// After a rollback the hooks' Jobs are still those of the failed release. Repairing them would run the earlier ones
// again.
ReleasePtr landed_at_start(const InForce& before) {
  ReleasePtr landed = landed_in(before);
  if (!landed || !std::holds_alternative<RolledBack>(before)) return landed;
  Release release = *landed;
  for (Member& member : release.members) {
    if (member.run != 0) member = as_idle(member.work, nullptr);
  }
  return share(std::move(release));
}

}  // namespace

Rolling start(const ReleasePtr& wanted, const InForce& before) {
  Rolling rolling{.to = wanted->is_listed() ? with_due_hooks(*wanted, before) : wanted,
                  .back_to = way_back_from(before),
                  .landed = landed_at_start(before),
                  .wave = INT_MIN};
  open_wave(rolling, next_wave(rolling).value_or(kMainWave));
  return rolling;
}

std::optional<int> next_wave(const Rolling& rolling) {
  std::optional<int> next;
  for (const Member& member : rolling.to->members) {
    if (!member.idle && member.wave > rolling.wave) next = std::min(next.value_or(member.wave), member.wave);
  }
  return next;
}

void open_wave(Rolling& rolling, int wave) {
  rolling.wave = wave;
  std::vector<Member> landing;
  std::ranges::copy_if(rolling.to->members, std::back_inserter(landing),
                       [&](const Member& each) { return each.idle || (each.wave <= wave && !each.gated); });
  if (landing.empty() && !rolling.landed) return;
  Release landed = *with_members(rolling.landed, std::move(landing));
  // What the release drops is no longer repaired once its successor may land, since it may be in that one's way.
  if (wave >= kMainWave)
    std::erase_if(landed.members, [&](const Member& each) { return member_in(rolling.to, each.work) == nullptr; });
  rolling.landed = share(std::move(landed));
}

ReleasePtr with_idle_hooks(const ReleasePtr& wanted) {
  Release release = *wanted;
  for (Member& member : release.members) {
    if (member.hook) member = as_idle(member.work, nullptr);
  }
  return share(std::move(release));
}

InForce joined_by(const InForce& in_force, const std::vector<Joiner>& joiners, bool knows_all) {
  if (joiners.empty()) return in_force;
  std::vector<Member> landed;
  std::vector<Member> back_to;
  for (const Joiner& each : joiners) {
    landed.push_back(each.landed);
    back_to.push_back(each.back_to.value_or(each.landed));
    knows_all &= each.back_to.has_value();
  }
  const ReleasePtr way_back = way_back_from(in_force);
  const bool can_go_back = way_back || (!landed_in(in_force) && knows_all);
  Settled joined{with_members(landed_in(in_force), std::move(landed)),
                 can_go_back ? with_members(way_back, std::move(back_to)) : nullptr};
  const auto* rolling = std::get_if<Rolling>(&in_force);
  if (rolling == nullptr) return joined;
  return Rolling{rolling->to, joined.back_to, joined.to, rolling->trial, rolling->wave};
}

}  // namespace release
