#include "policy/folder.hpp"

#include <sys/stat.h>

#include <array>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace policy {
namespace {

namespace fs = std::filesystem;
using Stat = struct stat;
using Listing = std::map<std::string, Stat>;
using FolderId = std::pair<dev_t, ino_t>;

bool has_yaml_name(const fs::path& path) {
  const std::string extension = base::lower(path.extension().string());
  return extension == ".yaml" || extension == ".yml" || extension == ".json";
}

// Hidden, or kept at the root of a disk or share by its file system: often unreadable, or full of deleted files.
bool is_passed_over(const fs::path& path) {
  constexpr auto kOfTheVolume = std::to_array<std::string_view>(
      {"lost+found", "system volume information", "$recycle.bin", "#recycle", "#snapshot", "@eadir", "@recycle"});
  const std::string name = base::lower(path.filename().string());
  return name.starts_with('.') || std::ranges::count(kOfTheVolume, name) > 0;
}

void list_into(const fs::path& folder, std::set<FolderId>& entered, Listing& listing) {
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; !error && each != end; each.increment(error)) {
    const fs::path& path = each->path();
    if (is_passed_over(path)) continue;
    Stat facts{};
    if (stat(path.c_str(), &facts) != 0) {
      const int cause = errno;
      // A link to a folder that is gone must not pass for the deletion of all that was in it.
      if (has_yaml_name(path) || !path.has_extension()) {
        base::fail("cannot read {}: {}", path.string(), std::strerror(cause));
      }
    } else if (S_ISDIR(facts.st_mode)) {
      if (entered.emplace(facts.st_dev, facts.st_ino).second) list_into(path, entered, listing);
    } else if (has_yaml_name(path)) {
      if (!S_ISREG(facts.st_mode)) base::fail("cannot read {}: it is not a regular file", path.string());
      listing.emplace(path.string(), facts);
    }
  }
  if (error) base::fail("cannot read the folder {}: {}", folder.string(), error.message());
}

Listing list_yaml(const fs::path& folder) {
  std::set<FolderId> entered;
  if (Stat facts{}; stat(folder.c_str(), &facts) == 0) entered.emplace(facts.st_dev, facts.st_ino);
  Listing listing;
  list_into(folder, entered, listing);
  if (listing.empty()) base::fail("the folder {} holds no .yaml, .yml or .json file", folder.string());
  return listing;
}

}  // namespace

FolderRead read_folder(const fs::path& folder) {
  FolderRead read;
  for (const auto& [path, facts] : list_yaml(folder)) {
    read.files.push_back({path, base::read_file(path)});
    read.digest = base::hash_text(read.files.back().text, base::hash_text(path, read.digest));
  }
  return read;
}

bool is_there_but_unused(const fs::path& folder) {
  std::set<FolderId> entered;
  Listing listing;
  try {
    list_into(folder, entered, listing);
  } catch (const base::Error&) {
    return false;
  }
  // An empty subfolder may be a mount that has not come up.
  return listing.empty() && entered.empty();
}

std::uint64_t folder_stamp(const fs::path& folder) {
  try {
    std::uint64_t stamp = 0;
    for (const auto& [path, facts] : list_yaml(folder)) {
      // The time of the last change of status also moves when a tool sets the modification time back.
      stamp = base::hash_text(
          fmt::format("{} {} {} {} {}", path, facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec),
          stamp);
    }
    return stamp;
  } catch (const base::Error& error) {
    return base::hash_text(error.what());
  }
}

std::vector<File> read_paths(const std::vector<std::string>& paths) {
  std::vector<File> files;
  for (const auto& path : paths) {
    std::error_code not_a_folder;
    if (path == "-") {
      files.push_back({"standard input", base::read_standard_input()});
    } else if (fs::is_directory(path, not_a_folder)) {
      std::ranges::move(read_folder(path).files, std::back_inserter(files));
    } else {
      files.push_back({path, base::read_file(path)});
    }
  }
  return files;
}

}  // namespace policy
