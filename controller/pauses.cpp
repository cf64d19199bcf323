#include "controller/pauses.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "kube/errors.hpp"
#include "work/keys.hpp"

namespace controller {

using namespace std::chrono_literals;

base::Task<> Pauses::follow(Listeners listeners) {
  listeners_ = std::move(listeners);
  const auto changed = [this](kube::Change change, const base::Json& lease) {
    listed_ = true;
    take(change == kube::Change::deleted ? base::Json() : lease);
  };
  const auto finished = [this] {
    if (!listed_) take(nullptr);
    end_doubt();
  };
  // An agent without an election may have no right to Leases, and then nobody can pause it by a command.
  const auto failed = [this](const kube::Reply& reply) {
    if (reply.forbidden()) end_doubt();
  };
  kube::Watch watch(member_, {.path = place_.path(false), .fields = "metadata.name=" + place_.name},
                    {.list_started = [this] { known_ = listed_ = false; },
                     .changed = changed,
                     .list_finished = finished,
                     .failed = failed});
  member_.on_link_change([this, &watch](bool up) {
    known_ = false;
    if (up) watch.relist();
  });
  for (;;) {
    std::optional<base::Duration> rest;
    for (const auto& pause : commanded_) {
      // The rest is short, since the wall clock may be stepped.
      if (pause.until)
        rest = std::min(rest.value_or(30s), std::chrono::ceil<base::Duration>(*pause.until - base::wall_now()));
    }
    const auto confirmed = cluster::confirmation_in(lease_);
    if (confirmed != cluster::Confirmation::holding && listeners_.acts()) {
      const auto state = listeners_.have_taken_hold() ? cluster::Confirmation::holding : cluster::Confirmation::noticed;
      if (state != confirmed) co_await place_.confirm(member_, lease_, state);
      rest = state != confirmed ? 2s : 20ms;
    }
    if (rest) co_await news_.wait_for(*rest);
    if (!rest) co_await news_.wait();
    if (cluster::pauses_in(lease_, base::wall_now()) != commanded_) take(lease_);
  }
}

base::Task<> Pauses::read_once() {
  try {
    lease_ = co_await place_.read(member_);
    commanded_ = cluster::pauses_in(lease_, base::wall_now());
  } catch (const base::Error& error) {
    if (!kube::is_refusal(error)) throw;
  }
}

void Pauses::take(const base::Json& lease) {
  lease_ = kube::keep(lease);
  news_.set();
  const auto before = std::exchange(commanded_, cluster::pauses_in(lease_, base::wall_now()));
  if (before == commanded_) return;
  const auto tell = [](std::string_view news, const auto& pauses, const auto& unless_in) {
    for (const cluster::Pause& each : pauses) {
      if (std::ranges::count(unless_in, each) == 0)
        base::log::info(news, {{"work", each.work.empty() ? "all" : each.work}, {"reason", each.reason}});
    }
  };
  tell("a pause has ended", before, commanded_);
  tell("a pause has begun", commanded_, before);
  listeners_.changed();
}

void Pauses::end_doubt() {
  if (!std::exchange(known_, true)) listeners_.changed();
}

std::string Pauses::of(const WorkEntry& entry) const {
  const auto is_held_with = [&](const WorkEntryPtr& other) {
    return other && (other.get() == &entry || (!entry.set.empty() && other->set == entry.set));
  };
  for (const auto& pause : commanded_) {
    if (pause.covers(entry.name) || is_held_with(cache_.find(pause.work))) return pause.describe();
  }
  for (const auto& [key, why] : annotated_) {
    for (const WorkEntryPtr& other : cache_.claimants(key)) {
      if (is_held_with(other) && !other->find(key)->read_only && !other->find(key)->refused) return why;
    }
  }
  return {};
}

void Pauses::note(const std::string& key, const base::Json& live) {
  annotated_.erase(key);
  note_if_annotated(key, live);
}

void Pauses::note_if_annotated(const std::string& key, const base::Json& live) {
  const base::Json* reason = base::find(live, {"metadata", "annotations", work::kPaused});
  if (reason == nullptr) return;
  kube::ObjectKey object = unpack(key);
  object.ns = kube::namespace_of(live);
  annotated_[key] = fmt::format("It is paused at the site by the annotation {} on {}: {}", work::kPaused,
                                object.describe(), base::shortened(base::text(*reason), cluster::kLongestPauseReason));
}

}  // namespace controller
