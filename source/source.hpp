#pragma once

#include "kube/object.hpp"
#include "kube/watch.hpp"

namespace source {

// False for a Work's metadata alone.
inline bool is_whole(const base::Json& work) {
  return kube::kind_of(work) == "Work" || base::find(work, {"spec"}) != nullptr;
}

// Where Works come from, and where what becomes of them is told. Each task throws base::Error.
class Source {
 public:
  struct Handlers {
    // As a watch's, but a Work may come as its metadata alone, and whole only later, also after its list has finished.
    kube::WatchHandlers watch;
    // Asked with the metadata first. True: the Work is to come whole instead.
    std::function<bool(kube::Change, const base::Json& metadata)> needs_whole;
    // complete_until() has moved on.
    std::function<void()> fetched;
  };

  virtual ~Source() = default;

  // A folder deletes a Work by leaving it out, and takes no status.
  [[nodiscard]] virtual bool is_folder() const = 0;

  virtual void follow(Handlers handlers) = 0;
  virtual void relist() = 0;
  // Every Work that was known before this time has come whole.
  [[nodiscard]] virtual base::Clock::time_point complete_until() const { return base::Clock::time_point::max(); }
  // In place of those, for a command.
  virtual base::Task<> list_once(std::function<void(const base::Json&)> each) = 0;

  // Replaces the status if the Work is still at this version. Gives its new version, or none if it was not.
  virtual base::Task<std::string> write_status(const std::string& name, const std::string& version,
                                               const base::Json& status) = 0;
  // Adds or removes our finalizer, unless the Work is no longer the stored one.
  virtual base::Task<> set_finalizer(const base::Json& stored, bool present) = 0;
};

}  // namespace source
