#include "base/files.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error.hpp"

namespace base {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) fail("cannot read {}: {}", path.string(), std::strerror(errno));
  std::string text;
  std::array<char, 16384> block{};
  for (std::size_t size = block.size(); size == block.size();) {
    size = std::fread(block.data(), 1, block.size(), file.get());
    text.append(block.data(), size);
    if (text.size() > kMaxFileBytes) fail("{} is larger than the limit of {} MiB", path.string(), kMaxFileBytes >> 20);
  }
  if (std::ferror(file.get()) != 0) fail("cannot read {}: {}", path.string(), std::strerror(errno));
  return text;
}

void write_private_file(const std::filesystem::path& path, std::string_view text) {
  std::string draft = path.parent_path() / ("." + path.filename().string() + ".XXXXXX");
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) fail("cannot write {}: {}", path.string(), std::strerror(errno));
  const File file(fdopen(descriptor, "wb"), std::fclose);
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() || std::fflush(file.get()) != 0 ||
      fsync(fileno(file.get())) != 0 || std::rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    fail("cannot write {}: {}", path.string(), std::strerror(cause));
  }
}

}  // namespace base
