#pragma once

#include "controller/work_cache.hpp"
#include "controller/work_queue.hpp"
#include "kube/watch.hpp"

namespace controller {

// Says whether the objects that manifests wait for are ready, and queues the waiting Works when that changes. An object
// that a Work delivers is judged by that Work's passes. Any other gets a watch of its own while it is waited for.
class Dependencies {
 public:
  // Without a queue nothing is watched or woken.
  Dependencies(const apply::Member& member, WorkCache& cache, WorkQueue* queue)
      : member_(member), cache_(cache), queue_(queue) {}

  // No finer than this, since each change costs every waiting Work a write on the hub.
  enum class State : std::uint8_t { ready, unready, absent, failed, unreadable, unserved, mistaken, out_of_scope };
  struct Finding {
    State state = State::unready;
    // For the user, after the object's name.
    std::string cause;
    kube::ObjectKey object;
    // No watch will tell of its change.
    bool needs_polling = false;
    // What is wrong with the object's worst Pod, or empty.
    std::string evidence;
    // The object is so new that its lack of a status counts only after this time.
    base::Duration doubted_for{0};
  };
  // Throws base::Error if the member does not answer.
  base::Task<Finding> ask(WorkEntryPtr waiter, work::Dependency dependency);
  void forget_waiter(const WorkEntry& waiter);

  // For each of a Work's manifests that wait, the keys of the objects that it waits for.
  using Waits = std::map<std::string, std::vector<std::string>>;
  void set_waits(const WorkEntry& waiter, Waits waits);
  // The keys of its members, or empty.
  [[nodiscard]] std::vector<std::string> cycle_through(const std::string& key) const;

  // After a Work's pass, or when it lets go of an object.
  void review(const WorkEntry& entry);
  void review(const std::string& key, const plan::Claimant* leaving = nullptr);
  // Ends the watches that nobody needs.
  void tidy();

 private:
  struct Awaited {
    // By the Work's name, with what it was told.
    std::map<std::string, std::pair<std::weak_ptr<WorkEntry>, State>> waiters;
    std::optional<kube::Watch> watch;
    Finding live;
    // Counts the watch's events, so that a slow verdict on an earlier one is dropped.
    unsigned events = 0;
    bool listed = false;
    bool forbidden = false;
  };

  base::Task<std::optional<std::string>> group_of(std::string kind);
  [[nodiscard]] std::optional<Finding> as_delivered(const std::string& key, const plan::Claimant* leaving) const;
  base::Task<Finding> as_live(std::string key, apply::Member::Located located);
  base::Task<Finding> judge(base::Json live, bool has_status);
  void follow(const std::string& key, const apply::Member::Located& located, Finding found);
  base::Task<> take_event(std::string key, base::Json live, bool has_status, unsigned event);

  const apply::Member& member_;
  WorkCache& cache_;
  WorkQueue* queue_;
  std::map<std::string, Awaited> awaited_;
  // By the Work's name.
  std::map<std::string, Waits> waits_;
  std::map<std::string, std::vector<std::string>> asked_;
  std::map<std::string, std::string> groups_by_kind_;
};

}  // namespace controller
