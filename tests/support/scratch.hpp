#pragma once

#include <filesystem>
#include <string_view>

namespace support {

// A private temporary folder that goes with the test.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Makes missing parent folders, and returns the file's whole path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view text);

 private:
  std::filesystem::path path_;
};

}  // namespace support
