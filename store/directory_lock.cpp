#include "store/directory_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"

namespace store {

DirectoryLock::DirectoryLock(const std::filesystem::path& directory) {
  if (directory.empty()) return;
  std::error_code reported_by_the_store;
  if (std::filesystem::create_directories(directory, reported_by_the_store)) chmod(directory.c_str(), 0700);
  descriptor_ = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

DirectoryLock::~DirectoryLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool DirectoryLock::try_acquire() {
  held_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  return held_ || errno != EWOULDBLOCK;
}

std::string DirectoryLock::holder_id() const {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  struct stat place{};
  if (!held_ || boot.empty() || fstat(descriptor_, &place) != 0) return base::random_uuid();
  return fmt::format("{:016x}", base::hash_text(fmt::format("{} {} {}", boot, place.st_dev, place.st_ino)));
}

}  // namespace store
