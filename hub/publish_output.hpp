#pragma once

#include <array>
#include <set>
#include <string>

#include "hub/progress_line.hpp"
#include "policy/publication.hpp"

namespace hub {

// What `publish` prints: a line for each change, a summary, and on a terminal a line of progress that is rewritten.
class PublishOutput {
 public:
  // `quiet` leaves standard output to a preview.
  explicit PublishOutput(bool dry_run, bool quiet = false) : dry_run_(dry_run), quiet_(quiet) {}

  // `failure` is empty if the step was taken.
  void tell(const kube::ObjectKey& key, policy::PublishStep::Action action, std::string_view failure);
  void count_unchanged(std::size_t count) { done_[kUnchanged] += count; }
  void say(std::string_view line);
  // Each text once, however many sites give it.
  void warn(const policy::Warnings& warnings);
  void fail(std::string_view line);
  void show_progress(std::string_view line) { progress_.show(line); }
  // Also ends the line of progress.
  std::string summary();
  void print_summary();

  [[nodiscard]] bool failed() const { return failures_ > 0; }

 private:
  enum Outcome : std::uint8_t { kCreated, kUpdated, kUnchanged, kPruned };

  bool dry_run_;
  bool quiet_;
  ProgressLine progress_;
  std::array<std::size_t, 4> done_{};
  std::size_t failures_ = 0;
  std::set<std::string> warned_;
};

}  // namespace hub
