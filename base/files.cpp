#include "base/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/environment.hpp"
#include "base/error.hpp"

namespace base {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open_to_read(const std::filesystem::path& path) {
  if (File file(std::fopen(path.c_str(), "rbe"), std::fclose); file) return file;
  const int cause = errno;
  const std::filesystem::path credentials = environment("CREDENTIALS_DIRECTORY");
  if (credentials.empty() || path.empty()) fail("cannot read {}: {}", path.string(), std::strerror(cause));
  const std::filesystem::path copy = credentials / credential_name(path);
  File file(std::fopen(copy.c_str(), "rbe"), std::fclose);
  std::error_code unreadable;
  // For a file that is absent the unit gives one byte, since systemd takes no empty credential.
  if (file && std::filesystem::file_size(copy, unreadable) > 1) return file;
  if (file || cause != EACCES) fail("cannot read {}: {}", path.string(), std::strerror(file ? ENOENT : cause));
  fail("cannot read {0}: {1}. Give the service a copy, with LoadCredential={2}:{0}", path.string(),
       std::strerror(cause), credential_name(path));
}

std::string read_all(std::FILE* file, std::string_view name) {
  std::string text;
  std::array<char, 16384> block{};
  for (std::size_t size = block.size(); size == block.size();) {
    size = std::fread(block.data(), 1, block.size(), file);
    text.append(block.data(), size);
    if (text.size() > kMaxFileBytes) fail("{} is larger than the limit of {} MiB", name, kMaxFileBytes >> 20);
  }
  if (std::ferror(file) != 0) fail("cannot read {}: {}", name, std::strerror(errno));
  return text;
}

}  // namespace

std::string credential_name(const std::filesystem::path& path) {
  std::string name = std::filesystem::absolute(path).lexically_normal().relative_path();
  std::ranges::replace(name, '/', '_');
  return name;
}

std::string read_file(const std::filesystem::path& path) { return read_all(open_to_read(path).get(), path.string()); }

std::string read_standard_input() { return read_all(stdin, "standard input"); }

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
