#include "hub/publish_output.hpp"

#include <unistd.h>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace hub {

PublishOutput::PublishOutput(bool dry_run, bool quiet) : dry_run_(dry_run), quiet_(quiet) {
  if (base::environment("TERM") == "dumb") return;
  if (isatty(STDOUT_FILENO) == 1) terminal_ = stdout;
  if (isatty(STDERR_FILENO) == 1) terminal_ = stderr;
}

void PublishOutput::tell(const kube::ObjectKey& key, policy::PublishStep::Action action, std::string_view failure) {
  using Action = policy::PublishStep::Action;
  constexpr std::array kWords{"created", "updated", "unchanged", "pruned"};
  Outcome outcome = kUpdated;
  if (action == Action::create || action == Action::replace) outcome = kCreated;
  if (action == Action::prune) outcome = kPruned;
  if (!failure.empty()) return fail(fmt::format("{} was not {}: {}", key.describe(), kWords[outcome], failure));
  if (action == Action::none) return count_unchanged(1);
  ++done_[outcome];
  const char* remark = action == Action::replace ? ", in place of one that its site had yet to delete" : "";
  say(fmt::format("{} {}{}{}", key.describe(), dry_run_ ? "would be " : "", kWords[outcome], remark));
}

void PublishOutput::say(std::string_view line) {
  if (quiet_) return;
  end_progress();
  fmt::print("{}\n", base::printable(line));
}

void PublishOutput::warn(const policy::Warnings& warnings) {
  for (const auto& warning : warnings) {
    if (!warned_.insert(warning).second) continue;
    end_progress();
    fmt::print(stderr, "warning: {}\n", base::printable(warning));
  }
}

void PublishOutput::fail(std::string_view line) {
  ++failures_;
  end_progress();
  fmt::print(stderr, "worksync: {}\n", base::printable(line));
}

void PublishOutput::show_progress(std::string_view line) {
  if (terminal_ == nullptr || (shows_progress_ && base::Clock::now() < next_progress_)) return;
  next_progress_ = base::Clock::now() + std::chrono::milliseconds(100);
  shows_progress_ = true;
  std::fflush(stdout);
  fmt::print(terminal_, "\r{}\x1b[K", line);
  std::fflush(terminal_);
}

void PublishOutput::end_progress() {
  if (!std::exchange(shows_progress_, false)) return;
  std::fputs("\r\x1b[K", terminal_);
  std::fflush(terminal_);
}

std::string PublishOutput::summary() {
  end_progress();
  return fmt::format("{} created, {} updated, {} unchanged, {} pruned{}{}", done_[kCreated], done_[kUpdated],
                     done_[kUnchanged], done_[kPruned], failed() ? fmt::format(", {} failed", failures_) : "",
                     dry_run_ ? " (dry run)" : "");
}

void PublishOutput::print_summary() {
  say(summary());
  // A wait may follow, and a pipeline's log should show by then what was written.
  std::fflush(stdout);
}

}  // namespace hub
