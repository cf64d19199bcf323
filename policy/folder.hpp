#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace policy {

struct File {
  std::string path;
  std::string text;
};

struct FolderRead {
  // Sorted by path.
  std::vector<File> files;
  // Equal for equal paths and texts.
  std::uint64_t digest = 0;
};

// Every .yaml, .yml and .json file at any depth. Links are followed and names that start with a dot are skipped, so
// a mounted ConfigMap is read once. Throws base::Error if anything is unreadable, or if there is no such file.
FolderRead read_folder(const std::filesystem::path& folder);

// The folder exists and holds nothing that could be meant as a rule.
bool is_there_but_unused(const std::filesystem::path& folder);

// Changes when read_folder() might give something else, a failure included. Opens no file and never throws.
std::uint64_t folder_stamp(const std::filesystem::path& folder);

// What a command was given: files, folders, and "-" for standard input. Throws base::Error.
std::vector<File> read_paths(const std::vector<std::string>& paths);

}  // namespace policy
