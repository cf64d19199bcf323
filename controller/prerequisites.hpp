#pragma once

#include <set>

#include "controller/work_queue.hpp"
#include "kube/watch.hpp"

namespace controller {

// Wakes the Works that wait for a Namespace, a CRD or a field of one as soon as it arrives, whoever writes it. Those
// two kinds are watched only while some Work waits.
class Prerequisites {
 public:
  using Names = std::set<std::string, std::less<>>;

  Prerequisites(const apply::Member& member, WorkQueue& queue) : member_(member), queue_(queue) {}

  // In place of what the Work awaited before.
  void await(const WorkEntryPtr& entry, Names namespaces, Names groups);
  // Forgets the Works that are gone, and ends the watches that nobody needs.
  void tidy();

 private:
  struct Room {
    std::map<std::string, std::pair<std::weak_ptr<WorkEntry>, Names>> waiting;
    std::optional<kube::Watch> watch;
  };
  void enter(Room& room, const WorkEntryPtr& entry, Names awaited, std::string_view api_version,
             std::string_view plural);
  void arrived(Room& room, std::string_view name);

  const apply::Member& member_;
  WorkQueue& queue_;
  Room namespaces_;
  Room groups_;
};

}  // namespace controller
