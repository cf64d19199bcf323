#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace base {

inline constexpr std::size_t kMaxFileBytes = std::size_t{64} << 20;

// The name of the systemd credential that stands in for a file: "etc_worksync_hub.kubeconfig".
std::string credential_name(const std::filesystem::path& path);

// A file that cannot be opened is read from its credential, if the unit has one. Throws Error naming the file and the
// cause, also past kMaxFileBytes.
std::string read_file(const std::filesystem::path& path);

// From the stream itself: reopening /dev/stdin fails when it is a socket or another user's pipe. Throws Error.
std::string read_standard_input();

// Mode 0600. After a crash the file holds either all of the old text or all of the new. Throws Error.
void write_private_file(const std::filesystem::path& path, std::string_view text);

}  // namespace base
