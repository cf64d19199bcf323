#include "controller/work_queue.hpp"

#include <gmock/gmock.h>

#include "controller/work_cache.hpp"
#include "tests/support/turning.hpp"

namespace controller {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

WorkEntryPtr record_named(std::string name) { return std::make_shared<WorkEntry>(std::move(name)); }

WorkEntryPtr record_with(const char* name, const char* key) {
  auto entry = record_named(name);
  entry->objects.push_back({.key = key});
  return entry;
}

std::vector<std::string> drained(WorkQueue& queue) {
  std::vector<std::string> names;
  while (const WorkEntryPtr record = queue.take()) {
    names.push_back(record->name);
    queue.done(record);
  }
  return names;
}

TEST(WorkQueue, OneKindCannotHoldEveryWorker) {
  WorkQueue queue(2);
  for (const char* key : {"apps/Deployment/a/1", "apps/Deployment/b/2", "apps/Deployment/a/3"})
    queue.add(record_with(key, key), Urgency::fresh);
  const WorkEntryPtr first = queue.take();
  EXPECT_NE(queue.take(), nullptr);
  queue.add(record_with("other", "/Secret/a/1"), Urgency::backlog);
  EXPECT_THAT(drained(queue), ElementsAre("other"));
  queue.done(first);
  EXPECT_THAT(drained(queue), ElementsAre("apps/Deployment/a/3"));
}

// A queue's timer never ends, so its queue must last as long as the loop does.
WorkQueue& timed_queue() {
  static WorkQueue* const queue = [] {
    auto* made = new WorkQueue;
    base::spawn(made->run_timer());
    return made;
  }();
  return *queue;
}

// Delays end in order, so whatever was due within `time` has been queued once this returns.
std::vector<std::string> due_within(base::Duration time) {
  const auto marker = record_named("marker");
  timed_queue().add_after(marker, time);
  EXPECT_TRUE(support::turn_until([&] { return marker->queue.queued != Urgency::none; }));
  auto names = drained(timed_queue());
  std::erase(names, "marker");
  return names;
}

TEST(WorkQueue, FreshChangesGoBeforeRetriesAndRetriesBeforeTheBacklog) {
  WorkQueue queue;
  queue.add(record_named("backlog 1"), Urgency::backlog);
  queue.add(record_named("retry"), Urgency::overdue);
  queue.add(record_named("fresh 1"), Urgency::fresh);
  queue.add(record_named("backlog 2"), Urgency::backlog);
  queue.add(record_named("fresh 2"), Urgency::fresh);
  EXPECT_THAT(drained(queue), ElementsAre("fresh 1", "fresh 2", "retry", "backlog 1", "backlog 2"));
}

TEST(WorkQueue, HoldsAWorkOnceAtItsHighestUrgency) {
  WorkQueue queue;
  const auto changed = record_named("changed");
  queue.add(record_named("waiting"), Urgency::backlog);
  for (const Urgency urgency : {Urgency::backlog, Urgency::fresh, Urgency::fresh, Urgency::backlog})
    queue.add(changed, urgency);
  EXPECT_THAT(drained(queue), ElementsAre("changed", "waiting"));
}

TEST(WorkQueue, AWorkIsNeverInTwoHandsAndAChangeMeanwhileIsNotLost) {
  for (const Urgency meanwhile : {Urgency::backlog, Urgency::fresh}) {
    WorkQueue queue;
    const auto work = record_named("web");
    queue.add(work, Urgency::backlog);
    queue.add(work, Urgency::fresh);
    ASSERT_EQ(queue.take(), work);
    queue.add(work, meanwhile);
    EXPECT_EQ(queue.take(), nullptr);
    queue.done(work);
    EXPECT_THAT(drained(queue), ElementsAre("web"));
  }
}

TEST(WorkQueue, TheBackoffGrowsWhileASlowHubKeepsFailing) {
  WorkQueue queue;
  const auto work = record_named("web");
  const auto failures_after = [&](const Requeue& requeue) {
    queue.add(work, Urgency::fresh);
    queue.done(queue.take(), requeue);
    return work->queue.failures;
  };
  EXPECT_EQ(failures_after({.failed = true}), 1);
  EXPECT_EQ(failures_after({.awaits_hub = true}), 1);
  EXPECT_EQ(failures_after({.failed = true}), 2);
  EXPECT_EQ(failures_after({}), 0);
}

TEST(WorkQueue, SkipsAWorkThatIsGone) {
  WorkQueue queue;
  store::Store store = store::Store::blank();
  WorkCache cache(store);
  const auto work = cache.add(WorkEntry("web"));
  queue.add(work, Urgency::fresh);
  cache.drop(*work);
  EXPECT_EQ(queue.take(), nullptr);
}

TEST(WorkQueue, ADelayedWorkComesAtTheEarliestOfItsTimes) {
  const auto soon = record_named("soon");
  const auto late = record_named("late");
  timed_queue().add_after(late, 1h);
  for (const base::Duration delay : {base::Duration(1h), 1ms, base::Duration(2h)}) timed_queue().add_after(soon, delay);
  EXPECT_EQ(timed_queue().take(), nullptr);
  EXPECT_THAT(due_within(5ms), ElementsAre("soon"));
}

TEST(WorkQueue, APassThatStartsSoonerCancelsTheDelayedOne) {
  const auto work = record_named("web");
  timed_queue().add_after(work, 1ms);
  timed_queue().add(work, Urgency::fresh);
  EXPECT_THAT(drained(timed_queue()), ElementsAre("web"));
  EXPECT_THAT(due_within(5ms), testing::IsEmpty());
}

TEST(WorkQueue, ADelayKeepsNoForgottenWorkAlive) {
  auto work = record_named("web");
  const std::weak_ptr<WorkEntry> watcher = work;
  timed_queue().add_after(work, 1ms);
  work = nullptr;
  EXPECT_TRUE(watcher.expired());
  EXPECT_THAT(due_within(5ms), testing::IsEmpty());
}

}  // namespace
}  // namespace controller
