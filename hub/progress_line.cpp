#include "hub/progress_line.hpp"

#include <unistd.h>

#include <utility>

#include <fmt/format.h>

#include "base/environment.hpp"

namespace hub {

ProgressLine::ProgressLine() {
  if (base::environment("TERM") == "dumb") return;
  if (isatty(STDOUT_FILENO) == 1) terminal_ = stdout;
  if (isatty(STDERR_FILENO) == 1) terminal_ = stderr;
}

void ProgressLine::show(std::string_view line) {
  if (terminal_ == nullptr || (is_shown_ && base::Clock::now() < next_change_)) return;
  next_change_ = base::Clock::now() + std::chrono::milliseconds(100);
  is_shown_ = true;
  std::fflush(stdout);
  fmt::print(terminal_, "\r{}\x1b[K", line);
  std::fflush(terminal_);
}

void ProgressLine::erase() {
  if (!std::exchange(is_shown_, false)) return;
  std::fputs("\r\x1b[K", terminal_);
  std::fflush(terminal_);
}

}  // namespace hub
