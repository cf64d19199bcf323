#include "controller/dependencies.hpp"

#include <algorithm>

#include "apply/secrets.hpp"
#include "controller/member_watches.hpp"
#include "controller/pod_reader.hpp"
#include "status/finished_job.hpp"

namespace controller {
namespace {

using base::Json;
using base::Task;
using DependencyState = Dependencies::State;

Dependencies::Finding finding_of(const status::Readiness& readiness) {
  if (readiness.meets_dependency()) return {DependencyState::ready};
  if (readiness.state == status::Readiness::State::ready) return {DependencyState::unready, "is suspended"};
  if (readiness.state == status::Readiness::State::failed)
    return {
        .state = DependencyState::failed, .cause = "has failed: " + readiness.cause, .evidence = readiness.evidence};
  return {.state = DependencyState::unready, .cause = "is not ready", .evidence = readiness.evidence};
}

// How much longer a new custom object's operator has to give it a status.
base::Duration wait_for_first_status(const Json& live) {
  const auto created = base::parse_timestamp(base::text(live, {"metadata", "creationTimestamp"}));
  if (!created || !apply::is_custom(kube::ObjectKey::of(live)) || !base::at(live, {"status"}).is_null()) return {};
  const auto age = std::chrono::floor<base::Duration>(base::wall_now() - *created);
  return std::clamp(plan::kPatienceWithOperators - age, {}, plan::kPatienceWithOperators);
}

Dependencies::Finding finding_in(const WorkEntry& entry, const InventoryEntry& object) {
  const auto* rolled_back = std::get_if<release::RolledBack>(&entry.in_force);
  if (rolled_back != nullptr && !object.current && !entry.revisions.empty() &&
      release::has_member(rolled_back->failed, {entry.name, entry.revisions.front().digest}))
    return {DependencyState::failed, "has failed: it was rolled back"};
  const bool may_be_superseded = entry.at_source.awaited || entry.stored.outdated || entry.terminating;
  const bool has_news = object.observed_version != object.reported_version && !object.refused;
  return finding_of(object.current && !may_be_superseded && !has_news ? object.readiness : status::Readiness());
}

}  // namespace

Task<Dependencies::Finding> Dependencies::ask(WorkEntryPtr waiter, work::Dependency dependency) {
  Finding found{.object = dependency.object};
  try {
    const auto group = dependency.names_group ? dependency.object.group : co_await group_of(dependency.object.kind);
    found.object.group = group.value_or("");
    const apply::Member::Located located = co_await member_.locate(found.object);
    found.object = located.key;
    if (!located.resource && apply::is_custom(located.key))
      co_return Finding{State::unserved, "is of a kind that the member does not serve yet", found.object, true};
    if (!located.resource) {
      co_return Finding{State::mistaken,
                        "is of a kind that the member does not serve; check the spelling, or name its group",
                        found.object, true};
    }
    if (!located.outside.empty())
      co_return Finding{State::out_of_scope, "is not read: " + located.outside, found.object};

    const std::string key = pack(located.key);
    if (!as_delivered(key, nullptr)) found = co_await as_live(key, located);
    // A Work may have brought it meanwhile.
    found = as_delivered(key, nullptr).value_or(found);
    found.object = located.key;
    if (found.state != State::ready && queue_ != nullptr) {
      awaited_[key].waiters[waiter->name] = {waiter, found.state};
      asked_[waiter->name].push_back(key);
    }
  } catch (const base::Error& error) {
    if (!member_.client.link_up()) throw;
    found = {State::unreadable, fmt::format("cannot be read: {}", error.what()), found.object, true};
  }
  co_return found;
}

// As for kubectl, the first group that the server lists with the kind.
Task<std::optional<std::string>> Dependencies::group_of(std::string kind) {
  if (const auto known = groups_by_kind_.find(kind); known != groups_by_kind_.end()) co_return known->second;
  auto resource = co_await member_.discovery.resolve("v1", kind);
  if (resource) co_return groups_by_kind_[kind] = "";
  const kube::Reply reply = co_await member_.client.get("/apis");
  const Json index = reply.json();
  std::optional<base::Error> failure;
  for (const auto& group : base::items(index, {"groups"})) {
    try {
      resource = co_await member_.discovery.resolve_in_group(std::string(base::text(group, {"name"})), kind);
    } catch (const base::Error& error) {
      failure = error;
    }
    if (resource) co_return groups_by_kind_[kind] = base::text(group, {"name"});
  }
  if (failure) throw base::Error(*failure);
  co_return std::nullopt;
}

std::optional<Dependencies::Finding> Dependencies::as_delivered(const std::string& key,
                                                                const plan::Claimant* leaving) const {
  std::optional<Finding> of_owners;
  std::optional<Finding> of_refused;
  for (const auto& entry : cache_.claimants(key)) {
    const InventoryEntry& object = *entry->find(key);
    if (entry.get() == leaving || object.read_only || !object.listed) continue;
    auto& found = object.refused ? of_refused : of_owners;
    if (!found || found->state == State::ready) found = finding_in(*entry, object);
  }
  return of_owners ? of_owners : of_refused;
}

Task<Dependencies::Finding> Dependencies::as_live(std::string key, apply::Member::Located located) {
  const auto is_watched = [&] { return awaited_.contains(key) && awaited_[key].watch && !awaited_[key].forbidden; };
  if (is_watched()) co_return awaited_[key].live;
  Json live = co_await member_.read(*located.resource, located.key);
  Finding found = co_await judge(std::move(live), located.resource->has_status);
  if (is_watched()) co_return awaited_[key].live;
  found.needs_polling = !located.resource->watchable;
  if (found.state != State::ready && !found.needs_polling && queue_ != nullptr) follow(key, located, found);
  co_return found;
}

Task<Dependencies::Finding> Dependencies::judge(Json live, bool has_status) {
  if (live.is_null()) co_return Finding{State::absent, "does not exist"};
  if (apply::is_job(kube::ObjectKey::of(live)) && status::has_finished(live))
    base::erase(live, {"metadata", "deletionTimestamp"});
  const interpret::Reflection reflection = co_await member_.interpreter.reflect(live);
  status::Readiness readiness = status::readiness_of(live, live, reflection);
  if (const auto doubt = has_status ? wait_for_first_status(live) : base::Duration(); doubt.count() > 0)
    co_return Finding{.state = State::unready, .cause = "is not ready", .doubted_for = doubt};
  try {
    if (!readiness.meets_dependency() && !reflection.is_users_verdict && may_be_excused(live)) {
      const Background background = co_await read_background(member_, live);
      if (background.is_excused) co_return Finding{State::ready};
    }
  } catch (const base::Error& error) {
    base::log::debug("cannot tell why a dependency is not ready", {{"cause", error.what()}});
  }
  readiness.cause = apply::redacted(std::move(readiness.cause), live);
  co_return finding_of(readiness);
}

void Dependencies::follow(const std::string& key, const apply::Member::Located& located, Finding found) {
  Awaited& awaited = awaited_[key];
  awaited.live = std::move(found);
  if (awaited.watch) return;
  const auto take = [this, key, &awaited, has_status = located.resource->has_status](Json live) {
    base::spawn(take_event(key, std::move(live), has_status, ++awaited.events));
  };
  const auto changed = [take, &awaited, resource = *located.resource](kube::Change change, const Json& object) {
    awaited.listed = true;
    const bool is_finished_job = resource.api_version == "batch/v1" && status::has_finished(object);
    if (change == kube::Change::deleted && !is_finished_job) return take(nullptr);
    Json live = kube::keep(object);
    base::ensure(live, {"apiVersion"}) = resource.api_version;
    base::ensure(live, {"kind"}) = resource.kind;
    take(std::move(live));
  };
  const auto finished = [take, &awaited] {
    if (!awaited.listed) take(nullptr);
  };
  // Without the right to watch, each of its retries has the object read instead.
  const auto failed = [this, &awaited](const kube::Reply& reply) {
    awaited.forbidden = reply.forbidden();
    if (!awaited.forbidden) return;
    for (const auto& [name, waiter] : awaited.waiters) {
      if (const auto entry = waiter.first.lock()) queue_->add(entry, Urgency::backlog);
    }
  };
  awaited.watch.emplace(
      member_.client,
      kube::Selection{.path = located.resource->path(located.key.ns), .fields = selecting_name(located.key.name)},
      kube::WatchHandlers{.list_started = [&awaited] { awaited.listed = false; },
                          .changed = changed,
                          .list_finished = finished,
                          .failed = failed});
}

Task<> Dependencies::take_event(std::string key, Json live, bool has_status, unsigned event) {
  Finding found = co_await judge(live, has_status);
  const base::Duration doubted_for = found.doubted_for;
  const auto awaited = awaited_.find(key);
  if (awaited == awaited_.end() || awaited->second.events != event) co_return;
  awaited->second.live = std::move(found);
  review(key);
  if (doubted_for.count() == 0) co_return;
  co_await base::sleep(doubted_for);
  base::spawn(take_event(std::move(key), std::move(live), false, event));
}

void Dependencies::review(const WorkEntry& entry) {
  if (awaited_.empty()) return;
  for (const auto& object : entry.objects) review(object.key);
}

void Dependencies::review(const std::string& key, const plan::Claimant* leaving) {
  const auto found = awaited_.find(key);
  if (found == awaited_.end()) return;
  Awaited& awaited = found->second;
  std::optional<Finding> now = as_delivered(key, leaving);
  if (!now && awaited.watch) now = awaited.live;
  for (const auto& [name, waiter] : awaited.waiters) {
    const auto entry = now && now->state == waiter.second ? nullptr : waiter.first.lock();
    if (entry) queue_->add(entry, Urgency::overdue);
  }
}

void Dependencies::forget_waiter(const WorkEntry& waiter) {
  const auto asked = asked_.extract(waiter.name);
  if (asked.empty()) return;
  for (const auto& key : asked.mapped()) awaited_[key].waiters.erase(waiter.name);
}

void Dependencies::set_waits(const WorkEntry& waiter, Waits waits) {
  const auto known = waits_.find(waiter.name);
  if (known == waits_.end() ? waits.empty() : known->second == waits) return;
  // Each member of a cycle says so, and stops saying so.
  const auto wake_cycles = [&] {
    for (const auto& [key, awaited] : waits_[waiter.name]) {
      for (const auto& member : cycle_through(key)) {
        for (const auto& entry : cache_.claimants(member)) {
          if (entry.get() != &waiter && queue_ != nullptr) queue_->add(entry, Urgency::overdue);
        }
      }
    }
  };
  wake_cycles();
  waits_[waiter.name] = std::move(waits);
  wake_cycles();
  if (waits_[waiter.name].empty()) waits_.erase(waiter.name);
}

std::vector<std::string> Dependencies::cycle_through(const std::string& key) const {
  return work::cycle_through(key, [this](const std::string& waiting) {
    std::vector<std::string> awaited;
    for (const auto& entry : cache_.claimants(waiting)) {
      const auto waits = waits_.find(entry->name);
      if (waits != waits_.end() && waits->second.contains(waiting))
        std::ranges::copy(waits->second.at(waiting), std::back_inserter(awaited));
    }
    return awaited;
  });
}

void Dependencies::tidy() {
  std::erase_if(awaited_, [](const auto& each) { return each.second.waiters.empty(); });
}

}  // namespace controller
