#include "store/conversion.hpp"

#include <dirent.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

namespace store {
namespace {

namespace fs = std::filesystem;

// Where a link leads, since that is where the plaintext is.
std::string real_path(const fs::path& file) {
  std::error_code missing;
  const fs::path real = fs::canonical(file, missing);
  return missing ? file : real;
}

std::string draft_of(const fs::path& file) { return real_path(file) + ".new"; }

void remove_side_files(const std::string& file) {
  for (const char* suffix : {"-wal", "-shm", "-journal"}) unlink((file + suffix).c_str());
}

void sync_directory_of(const fs::path& file) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(file.parent_path().c_str()), closedir);
  if (!directory || fsync(dirfd(directory.get())) != 0)
    base::fail("cannot sync {}: {}", file.parent_path().string(), std::strerror(errno));
}

// Closes both, each whole in its main file.
void write_draft(Database old, const std::string& draft, const Keys& keys) {
  Database sealed(draft, Database::Access::write, keys);
  sealed.replace_with(old);
  sealed.empty_log();
  old.empty_log();
}

}  // namespace

void convert(Database old, const fs::path& file, const Keys& keys) {
  const std::string target = real_path(file);
  const std::string draft = draft_of(file);
  try {
    write_draft(std::move(old), draft, keys);
    // After a power cut, the old file's log must not be found beside the new file.
    remove_side_files(target);
    sync_directory_of(target);
    if (std::rename(draft.c_str(), target.c_str()) != 0)
      base::fail("cannot rename {}: {}", draft, std::strerror(errno));
    sync_directory_of(target);
  } catch (const base::Error& error) {
    remove_draft(file);
    // Never as Damaged, which would set a sound store aside.
    base::fail("cannot encrypt the store with stateKeyFile: {}", error.what());
  }
}

void remove_draft(const fs::path& file) {
  remove_side_files(draft_of(file));
  unlink(draft_of(file).c_str());
}

bool looks_sealed(const fs::path& file) {
  // The last byte of application_id, in SQLite's file format.
  constexpr std::streamoff kSealedByte = 71;
  return std::ifstream(file, std::ios::binary).seekg(kSealedByte).get() == kSealedApplicationId;
}

}  // namespace store
