#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "kube/list.hpp"

namespace kube {

// A copy that owns its memory. A plain copy of an item or event would share the buffer that it was parsed into.
inline base::Json keep(const base::Json& item) {
  base::Json owned;
  owned = item;
  return owned;
}

enum class Change : std::uint8_t { listed, updated, deleted };

// Each may be left empty.
struct WatchHandlers {
  // A list begins. After a cut it goes on from its last whole page; if there is none, it begins again.
  std::function<void()> list_started;
  // The object is valid only during the call.
  std::function<void(Change, const base::Json&)> changed;
  // Only now is whatever was not listed known to be gone.
  std::function<void()> list_finished;
  // True while events are flowing after a complete list; false from a failure until then.
  std::function<void(bool)> current;
  // A list or watch was refused or broke off. It will be tried again.
  std::function<void(const Reply&)> failed;
};

// Follows a collection from construction to destruction: lists, watches, resumes after a cut or a silence, and lists
// again when the server no longer has the events or its history is in doubt. No handler is called after the destructor.
class Watch {
 public:
  Watch(Client& client, Selection selection, WatchHandlers handlers);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  // Starts over with a list, at once.
  void relist();

 private:
  class Follower;
  std::shared_ptr<Follower> follower_;
};

}  // namespace kube
