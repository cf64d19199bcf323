#pragma once

#include "kube/watch.hpp"

namespace source {

// Where Works come from, and where what becomes of them is told. Each task throws base::Error.
class Source {
 public:
  virtual ~Source() = default;

  // A folder deletes a Work by leaving it out, and takes no status.
  [[nodiscard]] virtual bool is_folder() const = 0;

  // From now on, as a watch would.
  virtual void follow(kube::WatchHandlers handlers) = 0;
  virtual void relist() = 0;
  // In place of those two, for a command.
  virtual base::Task<> list_once(std::function<void(const base::Json&)> each) = 0;

  // Replaces the status if the Work is still at this version. Gives its new version, or none if it was not.
  virtual base::Task<std::string> write_status(const std::string& name, const std::string& version,
                                               const base::Json& status) = 0;
  // Adds or removes our finalizer. Gives the Work as it then is, or null if the one with this UID is gone.
  virtual base::Task<base::Json> set_finalizer(const std::string& name, const std::string& uid, bool present) = 0;
};

}  // namespace source
