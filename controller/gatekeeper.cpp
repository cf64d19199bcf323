#include "controller/gatekeeper.hpp"

#include <algorithm>
#include <span>

#include "base/metrics.hpp"
#include "controller/member_watches.hpp"
#include "status/work_status.hpp"

namespace controller {
namespace {

constexpr std::size_t kMostWaitsNamed = 10;

std::string some_of(const std::vector<std::string>& waits) {
  const auto named = std::min(waits.size(), kMostWaitsNamed);
  std::string text = fmt::to_string(fmt::join(std::span(waits).first(named), "; "));
  return waits.size() == named ? text : fmt::format("{}; and {} more", text, waits.size() - named);
}

}  // namespace

class Gatekeeper::Admission {
 public:
  Admission(Gatekeeper& gatekeeper, Request request, Revision newest, Reconciled& result)
      : with_(gatekeeper),
        cache_(gatekeeper.cache_),
        entry_(request.entry),
        request_(std::move(request)),
        revision_(std::move(newest)),
        held_(revision_.held),
        result_(result) {}

  base::Task<std::optional<Revision>> run() {
    const bool is_behind = cache_.in_force(entry_, revision_.generation) != InForce::newest;
    co_await look_for_pause(is_behind || revision_.deleting);
    if (request_.is_superseded()) co_return std::nullopt;
    load_earlier();
    gather_facts(is_behind);

    with_.dependencies_.forget_waiter(entry_);
    if (facts_.behind && gate(facts_).revisions == Passage::Revisions::pass) co_await ask_dependencies();
    if (request_.is_superseded()) co_return std::nullopt;
    with_.dependencies_.set_waits(entry_, waits_);
    note_cycles();

    const Passage passage = gate(facts_);
    explain(passage);
    if (revision_.deleting && (passage.deletions || entry_.stored().in_force == InForce::none)) {
      cache_.end_revision_in_force(entry_);
      co_return std::move(revision_);
    }
    revision_.deleting = false;
    revision_.suspended = !passage.repairs;
    if (is_behind && (!facts_.behind || passage.revisions == Passage::Revisions::pass)) {
      cache_.bring_newest_into_force(entry_);
    } else if (is_behind) {
      if (passage.revisions == Passage::Revisions::by_manifest) let_ready_manifests_pass();
      hold_to_earlier();
    }
    co_return std::move(revision_);
  }

 private:
  base::Task<> look_for_pause(bool before_a_change) {
    auto keys = before_a_change ? unfollowed(entry_, request_.status) : std::vector<std::string>();
    for (const auto& object : entry_.objects()) {
      if (!with_.pauses_.is_annotated(object.key)) continue;
      if (std::ranges::count(keys, object.key) == 0) keys.push_back(object.key);
      if (!MemberWatches::is_followed(object)) result_.requeue.come_back_in(kPoll);
    }
    if (!keys.empty()) co_await with_.look_for_pause(std::move(keys));
  }

  void load_earlier() {
    earlier_ = cache_.earlier_revision(entry_);
    in_force_ = apply::prepare(earlier_, revision_.owner, request_.customize);
  }

  void gather_facts(bool is_behind) {
    if (is_behind) changed_ = changed_manifests(in_force_, revision_.manifests);
    pause_ = with_.pauses_.of(entry_);
    opening_ = config::next_opening(with_.windows_, base::wall_now());
    // The hub may have gone back to the very revision that is in force.
    const bool is_same = !earlier_.is_null() && changed_.empty() && in_force_.size() == revision_.manifests.size();
    const bool rolled_back = !is_same && base::find(earlier_, {"rolledBack"}) != nullptr;
    facts_ = {.behind = is_behind && !is_same,
              .deleting = revision_.deleting,
              .pruning = std::ranges::count(entry_.objects(), false, &InventoryEntry::listed) > 0,
              .urgent = std::ranges::any_of(revision_.manifests, [](const auto& each) { return each.controls.urgent; }),
              .suspended = revision_.suspended,
              .paused = !pause_.empty(),
              .outside_window = opening_.has_value(),
              .rolled_back = rolled_back,
              .rejected = entry_.stored().rejected && !is_same};
  }

  base::Task<> ask_dependencies() {
    const WorkEntryPtr waiter = cache_.find(entry_.name);
    for (const std::size_t index : changed_) {
      const apply::Manifest& manifest = revision_.manifests[index];
      if (!manifest.problem.empty()) continue;
      for (const auto& dependency : manifest.controls.dependencies) {
        Dependencies::Finding found{.cause = "is not ready", .object = dependency.object};
        if (!request_.works_arriving) found = co_await with_.dependencies_.ask(waiter, dependency);
        if (request_.is_superseded()) co_return;
        if (found.state != Dependencies::State::ready) note_unready(manifest, found);
      }
    }
    result_.awaits_claims = request_.works_arriving && facts_.dependency_unready;
  }

  void note_unready(const apply::Manifest& manifest, const Dependencies::Finding& found) {
    using State = Dependencies::State;
    facts_.dependency_unready = true;
    waits_[pack(manifest.key)].push_back(pack(found.object));
    causes_.push_back(
        fmt::format("{} waits for {}, which {}", manifest.describe(), found.object.describe(), found.cause));
    held_.dependency_failed |= found.state == State::failed;
    held_.out_of_scope |= found.state == State::out_of_scope;
    if (found.state == State::mistaken || found.state == State::out_of_scope) held_.mistakes.push_back(causes_.back());
    if (found.state == State::unserved) result_.groups.insert(found.object.group);
    if (found.needs_polling) result_.requeue.fail();
  }

  void note_cycles() {
    for (const auto& [key, awaited] : waits_) {
      auto members = with_.dependencies_.cycle_through(key);
      if (members.empty()) continue;
      members.push_back(key);
      for (auto& member : members) member = unpack(member).describe();
      causes_ = {fmt::format("Each waits for the next: {}", fmt::join(members, ", "))};
      facts_.dependency_cycle = held_.dependency_failed = true;
      return;
    }
  }

  void explain(const Passage& passage) {
    held_.by = passage.hold;
    held_.paused = facts_.paused;
    held_.deletions_wait = !passage.deletions;
    if (passage.hold == Hold::pause) held_.why = pause_;
    if (passage.hold == Hold::window) held_.why = "It waits for the site's next change window, " + opening_->local_time;
    if (passage.hold == Hold::dependency || passage.hold == Hold::cycle) held_.why = some_of(causes_);
  }

  void let_ready_manifests_pass() {
    std::erase_if(changed_, [&](std::size_t index) { return waits_.contains(pack(revision_.manifests[index].key)); });
    if (changed_.empty()) return;
    const base::Json newest = cache_.body(entry_);
    const auto& written = base::items(newest, {"spec", "workload", "manifests"});
    base::Array manifests = base::items(earlier_, {"spec", "workload", "manifests"});
    for (const std::size_t index : changed_) {
      const std::size_t ordinal = revision_.manifests[index].ordinal;
      if (ordinal < written.size()) replace_manifest(manifests, written[ordinal]);
    }
    cache_.bring_part_into_force(entry_, std::move(manifests));
    load_earlier();
  }

  void hold_to_earlier() {
    held_.whole = !earlier_.is_null() && !base::flag(earlier_, {"partial"});
    if (held_.whole) revision_.generation = base::integer(earlier_, {"generation"});
    held_.rolled_back = base::text(earlier_, {"rolledBack", "cause"});
    held_.failed_generation = base::integer(earlier_, {"rolledBack", "generation"});
    if (facts_.rejected) held_.failed_generation = held_.newest_generation;
    const bool goes_back = revision_.is_rolled_back();
    // Another store did the rollback, and has the revision that it went back to.
    if (facts_.rejected && !goes_back)
      held_.rolled_back = base::text(status::find_condition(request_.status, status::kApplied), {"message"});
    held_.deletions_wait |= !goes_back;
    revision_.manifests = beside_newest(std::move(in_force_), std::move(revision_.manifests), goes_back);
  }

  Gatekeeper& with_;
  WorkCache& cache_;
  WorkEntry& entry_;
  const Request request_;
  // The newest, until the end.
  Revision revision_;
  Held& held_;
  Reconciled& result_;

  base::Json earlier_;
  std::vector<apply::Manifest> in_force_;
  std::vector<std::size_t> changed_;
  GateFacts facts_;
  std::string pause_;
  std::optional<config::Opening> opening_;
  Dependencies::Waits waits_;
  std::vector<std::string> causes_;
};

base::Task<std::optional<Revision>> Gatekeeper::admit(Request request, Revision newest, Reconciled& reconciled) {
  Admission admission(*this, std::move(request), std::move(newest), reconciled);
  co_return co_await admission.run();
}

std::vector<std::string> Gatekeeper::unfollowed(const WorkEntry& entry, const base::Json& status) {
  std::vector<std::string> keys;
  const bool has_reported = !base::items(status, {"manifestStatuses"}).empty();
  for (const auto& object : entry.objects()) {
    const bool may_exist = has_reported || object.reported_version != 0;
    if (may_exist && !object.read_only && !object.refused && !MemberWatches::is_followed(object))
      keys.push_back(object.key);
  }
  return keys;
}

base::Task<> Gatekeeper::look_for_pause(std::vector<std::string> keys) {
  for (const auto& key : keys) {
    try {
      const apply::Member::Located located = co_await member_.locate(unpack(key));
      base::Json live;
      if (located.is_readable()) live = co_await member_.read(*located.resource, located.key);
      pauses_.note(key, live);
    } catch (const base::Error&) {
      // The pass will say why this object cannot be read.
      if (!member_.client.link_up()) throw;
    }
  }
}

base::Task<> Gatekeeper::follow_windows(std::function<void()> changed) {
  auto& is_open = base::metrics::gauge("worksync_change_window_open", "1 while new revisions and deletions may land.");
  for (std::optional<base::WallTime> awaited;;) {
    const auto now = base::wall_now();
    const auto opening = config::next_opening(windows_, now);
    is_open.Set(opening ? 0 : 1);
    const auto next = opening ? std::optional(opening->time) : std::nullopt;
    if (std::exchange(awaited, next) != next) changed();
    // No longer than this, since the wall clock may be stepped.
    co_await base::sleep(next ? std::min(kPoll, std::chrono::ceil<base::Duration>(*next - now)) : kPoll);
  }
}

}  // namespace controller
