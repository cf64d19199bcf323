#include "hub/publish_output.hpp"

#include "base/text.hpp"

namespace hub {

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
  progress_.erase();
  fmt::print("{}\n", base::printable(line));
}

void PublishOutput::warn(const policy::Warnings& warnings) {
  for (const auto& warning : warnings) {
    if (!warned_.insert(warning).second) continue;
    progress_.erase();
    fmt::print(stderr, "warning: {}\n", base::printable(warning));
  }
}

void PublishOutput::fail(std::string_view line) {
  ++failures_;
  progress_.erase();
  fmt::print(stderr, "worksync: {}\n", base::printable(line));
}

std::string PublishOutput::summary() {
  progress_.erase();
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
