#pragma once

#include <map>

#include "controller/work_cache.hpp"
#include "controller/work_queue.hpp"
#include "kube/watch.hpp"

namespace controller {

// Watches the member's managed objects, one watch for each kind in use, and queues the Works whose objects change.
class MemberWatches {
 public:
  MemberWatches(kube::Client& member, WorkCache& cache, WorkQueue& queue)
      : member_(member), cache_(cache), queue_(queue) {}

  // The watch lasts as long as any copy of the result. `read_only` is for an object that carries no label of ours.
  std::shared_ptr<void> follow(const kube::Resource& resource, const kube::ObjectKey& key, bool read_only);

  // The object as its watch just showed it, which saves reading it. Null if that is no longer at hand.
  base::Json take_seen(const InventoryEntry& object, std::string_view api_version);
  void tidy();

 private:
  struct Followed;
  void observe(Followed& followed, kube::Change change, const base::Json& object);
  void note_absences(Followed& followed);

  kube::Client& member_;
  WorkCache& cache_;
  WorkQueue& queue_;
  std::map<std::string, std::weak_ptr<Followed>> followed_;
  std::map<std::string, base::Json> just_seen_;
};

}  // namespace controller
