#pragma once

#include <functional>

#include "base/async.hpp"
#include "policy/folder.hpp"

namespace source {

struct FolderFailure {
  std::string cause;
  // See policy::is_there_but_unused().
  bool unused = false;
};

struct FolderHandlers {
  // Runs on another thread, and throws base::Error if the files are no good. What it returns runs on the loop.
  std::function<std::function<void()>(const policy::FolderRead&)> digest;
  // The folder is missing, broken, hung or without YAML. The last good result stays in force.
  std::function<void(const FolderFailure&)> failed;
  // When it gives true, the folder is digested again although it has not changed.
  std::function<bool()> wanted_again;
};

// Digests a folder whenever two reads a second apart agree on something new. Never returns.
base::Task<> follow_folder(std::filesystem::path folder, FolderHandlers handlers);

}  // namespace source
