#include "controller/gatekeeper.hpp"

#include "base/metrics.hpp"
#include "controller/member_watches.hpp"
#include "controller/reconciled.hpp"

namespace controller {

release::Facts Gatekeeper::facts_for(const WorkEntry& entry, release::Facts::Source source) const {
  const auto opening = config::next_opening(settings.change_windows, base::wall_now());
  return {.source = source,
          .executes = settings.controllers.execution,
          .reflects = settings.controllers.work_status,
          .suspended = entry.suspended,
          .pause = pauses.of(entry),
          .closed_window = opening ? "It waits for the site's next change window, " + opening->local_time : ""};
}

std::vector<std::string> Gatekeeper::unfollowed(const WorkEntry& entry, const base::Json& status) {
  std::vector<std::string> keys;
  const bool has_reported = !base::items(status, {"manifestStatuses"}).empty();
  for (const auto& object : entry.objects) {
    const bool may_exist = has_reported || object.reported_version != 0;
    if (may_exist && !object.read_only && !object.refused && !MemberWatches::is_followed(object))
      keys.push_back(object.key);
  }
  return keys;
}

base::Task<> Gatekeeper::look_for_pause(std::vector<std::string> keys) const {
  for (const auto& key : keys) {
    try {
      const apply::Member::Located located = co_await member.locate(unpack(key));
      base::Json live;
      if (located.is_readable()) live = co_await member.read(*located.resource, located.key);
      pauses.note(key, live);
    } catch (const base::Error&) {
      // The pass will say why this object cannot be read.
      if (!member.client.link_up()) throw;
    }
  }
}

base::Task<> Gatekeeper::follow_windows(std::function<void()> changed) const {
  auto& is_open = base::metrics::gauge("worksync_change_window_open", "1 while new revisions and deletions may land.");
  for (std::optional<base::WallTime> awaited;;) {
    const auto now = base::wall_now();
    const auto opening = config::next_opening(settings.change_windows, now);
    is_open.Set(opening ? 0 : 1);
    const auto next = opening ? std::optional(opening->time) : std::nullopt;
    if (std::exchange(awaited, next) != next) changed();
    // The sleep is short, since the wall clock may be stepped.
    co_await base::sleep(next ? std::min(kPoll, std::chrono::ceil<base::Duration>(*next - now)) : kPoll);
  }
}

}  // namespace controller
