#pragma once

#include <map>

#include "controller/work_queue.hpp"
#include "kube/watch.hpp"

namespace controller {

// Wakes the Works that wait for a Namespace, a CRD or a field of one as soon as it arrives, whoever writes it. Those
// two kinds are watched only while some Work waits.
class Prerequisites {
 public:
  Prerequisites(const apply::Member& member, WorkQueue& queue) : member_(member), queue_(queue) {}

  void await_namespace(const std::string& name, const WorkEntryPtr& record);
  void await_group(const std::string& group, const WorkEntryPtr& record);
  // Forgets the Works that have stopped waiting.
  void tidy();

 private:
  struct Room {
    std::map<std::string, std::map<std::string, std::weak_ptr<WorkEntry>>, std::less<>> waiting;
    std::optional<kube::Watch> watch;
  };
  void enter(Room& room, const std::string& awaited, const WorkEntryPtr& record);
  void arrived(Room& room, std::string_view name);

  const apply::Member& member_;
  WorkQueue& queue_;
  Room namespaces_;
  Room groups_;
};

}  // namespace controller
