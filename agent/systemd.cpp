#include "agent/systemd.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace agent::systemd {
namespace {

std::int64_t number_in(const char* variable) {
  return base::parse_as<std::int64_t>(base::environment(variable)).value_or(0);
}

}  // namespace

void notify(std::string_view state) {
  const std::string path = base::environment("NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  std::ranges::copy(path, address.sun_path);
  // A name in the abstract namespace.
  if (path.front() == '@') address.sun_path[0] = '\0';

  const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (sender < 0) return;
  sendto(sender, state.data(), state.size(), 0, reinterpret_cast<const sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
  close(sender);
}

std::optional<base::Duration> watchdog_period() {
  const long long meant_for = number_in("WATCHDOG_PID");
  const std::chrono::microseconds limit(number_in("WATCHDOG_USEC"));
  if (limit.count() <= 0 || (meant_for != 0 && meant_for != getpid())) return std::nullopt;
  return std::chrono::ceil<base::Duration>(limit / 3);
}

}  // namespace agent::systemd
