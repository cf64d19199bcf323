#include "agent/sync/queue.hpp"

#include <gmock/gmock.h>

#include "tests/support/turning.hpp"

namespace agent {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

RecordPtr record_named(std::string name) { return std::make_shared<Record>(Record{.name = std::move(name)}); }

std::vector<std::string> drained(Queue& queue) {
  std::vector<std::string> names;
  while (const RecordPtr record = queue.take()) {
    names.push_back(record->name);
    queue.done(record);
  }
  return names;
}

TEST(Queue, OneKindCannotHoldEveryWorker) {
  Queue queue(2);
  for (const char* key : {"apps/Deployment/a/1", "apps/Deployment/b/2", "apps/Deployment/a/3"})
    queue.add(std::make_shared<Record>(Record{.name = key, .objects = {{.key = key}}}), Urgency::fresh);
  const RecordPtr first = queue.take();
  EXPECT_NE(queue.take(), nullptr);
  queue.add(std::make_shared<Record>(Record{.name = "other", .objects = {{.key = "/Secret/a/1"}}}), Urgency::backlog);
  EXPECT_THAT(drained(queue), ElementsAre("other"));
  queue.done(first);
  EXPECT_THAT(drained(queue), ElementsAre("apps/Deployment/a/3"));
}

// A queue's timer never ends, so its queue must last as long as the loop does.
Queue& timed_queue() {
  static Queue* const queue = [] {
    auto* made = new Queue;
    base::spawn(made->run_timer());
    return made;
  }();
  return *queue;
}

// Delays end in order, so whatever was due within `time` has been queued once this returns.
std::vector<std::string> due_within(base::Duration time) {
  const auto marker = record_named("marker");
  timed_queue().add_after(marker, time);
  EXPECT_TRUE(support::turn_until([&] { return marker->queued != Urgency::none; }));
  marker->gone = true;
  return drained(timed_queue());
}

TEST(Queue, FreshChangesGoBeforeRetriesAndRetriesBeforeTheBacklog) {
  Queue queue;
  queue.add(record_named("backlog 1"), Urgency::backlog);
  queue.add(record_named("retry"), Urgency::overdue);
  queue.add(record_named("fresh 1"), Urgency::fresh);
  queue.add(record_named("backlog 2"), Urgency::backlog);
  queue.add(record_named("fresh 2"), Urgency::fresh);
  EXPECT_THAT(drained(queue), ElementsAre("fresh 1", "fresh 2", "retry", "backlog 1", "backlog 2"));
}

TEST(Queue, HoldsAWorkOnceAtItsHighestUrgency) {
  Queue queue;
  const auto changed = record_named("changed");
  queue.add(record_named("waiting"), Urgency::backlog);
  for (const Urgency urgency : {Urgency::backlog, Urgency::fresh, Urgency::fresh, Urgency::backlog})
    queue.add(changed, urgency);
  EXPECT_THAT(drained(queue), ElementsAre("changed", "waiting"));
}

TEST(Queue, AWorkIsNeverInTwoHandsAndAChangeMeanwhileIsNotLost) {
  for (const Urgency meanwhile : {Urgency::backlog, Urgency::fresh}) {
    Queue queue;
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

TEST(Queue, SkipsAWorkThatIsGone) {
  Queue queue;
  const auto work = record_named("web");
  queue.add(work, Urgency::fresh);
  work->gone = true;
  EXPECT_EQ(queue.take(), nullptr);
}

TEST(Queue, ADelayedWorkComesAtTheEarliestOfItsTimes) {
  const auto soon = record_named("soon");
  const auto late = record_named("late");
  timed_queue().add_after(late, 1h);
  for (const base::Duration delay : {base::Duration(1h), 1ms, base::Duration(2h)}) timed_queue().add_after(soon, delay);
  EXPECT_EQ(timed_queue().take(), nullptr);
  EXPECT_THAT(due_within(5ms), ElementsAre("soon"));
}

TEST(Queue, APassThatStartsSoonerCancelsTheDelayedOne) {
  const auto work = record_named("web");
  timed_queue().add_after(work, 1ms);
  timed_queue().add(work, Urgency::fresh);
  EXPECT_THAT(drained(timed_queue()), ElementsAre("web"));
  EXPECT_THAT(due_within(5ms), testing::IsEmpty());
}

TEST(Queue, ADelayKeepsNoForgottenWorkAlive) {
  auto work = record_named("web");
  const std::weak_ptr<Record> watcher = work;
  timed_queue().add_after(work, 1ms);
  work = nullptr;
  EXPECT_TRUE(watcher.expired());
  EXPECT_THAT(due_within(5ms), testing::IsEmpty());
}

}  // namespace
}  // namespace agent
