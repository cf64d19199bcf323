#pragma once

#include <map>

#include "controller/pauses.hpp"
#include "controller/work_cache.hpp"
#include "controller/work_queue.hpp"
#include "kube/watch.hpp"

namespace controller {

// The field selector for one object.
std::string selecting_name(std::string_view name);

// Watches the member's managed objects, one watch for each kind in use, and queues the Works whose objects change.
// With a scope, that is one for each kind and namespace.
class MemberWatches {
 public:
  MemberWatches(const apply::Member& member, WorkCache& cache, WorkQueue& queue, Pauses& pauses)
      : member_(member), cache_(cache), queue_(queue), pauses_(pauses) {}

  // The watch lasts as long as any copy of the result. `read_only` is for an object that carries no label of ours.
  std::shared_ptr<void> follow(const kube::Resource& resource, const kube::ObjectKey& key, bool read_only);

  // The object as its watch just showed it, which saves reading it. Null if that is no longer at hand.
  base::Json take_seen(const InventoryEntry& object, std::string_view api_version);
  // A Job as it was when it was deleted, if its watch saw that. Otherwise null.
  [[nodiscard]] base::Json removed_job(const std::string& key) const;
  // Its watch has shown all that has happened to it.
  [[nodiscard]] static bool is_followed(const InventoryEntry& object);
  void tidy();

 private:
  struct Followed;
  void observe(Followed& followed, kube::Change change, const base::Json& object);
  void note_absences(Followed& followed);
  void look_again(const Followed& followed);

  const apply::Member& member_;
  WorkCache& cache_;
  WorkQueue& queue_;
  Pauses& pauses_;
  std::map<std::string, std::weak_ptr<Followed>> followed_;
  std::map<std::string, base::Json> just_seen_;
  std::map<std::string, base::Json> removed_jobs_;
};

}  // namespace controller
