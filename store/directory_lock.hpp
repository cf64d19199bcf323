#pragma once

#include <filesystem>
#include <string>

namespace store {

// Keeps a second agent out of a state directory, for as long as this object or its process lives.
class DirectoryLock {
 public:
  // Creates the directory, mode 0700, if it is missing.
  explicit DirectoryLock(const std::filesystem::path& directory);
  ~DirectoryLock();
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;

  // False only if another process has it. A directory that cannot be locked at all stops nobody.
  bool try_acquire();

  // Unique among running processes, and the same for whoever holds this lock next before a reboot. That lets a
  // restarted agent take its predecessor's Lease at once: the lock proves that the predecessor is dead.
  [[nodiscard]] std::string holder_id() const;

 private:
  int descriptor_ = -1;
  bool held_ = false;
};

}  // namespace store
