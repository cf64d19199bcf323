#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/scratch.hpp"

namespace e2e {

// A program and its arguments. To set variables, begin with "env", "NAME=value".
using Command = std::vector<std::string>;

// A child process. It ends with this object, or with the test program if that dies first.
class Process {
 public:
  explicit Process(Command command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] pid_t id() const { return id_; }
  [[nodiscard]] bool running();
  void signal(int number);
  // Each waits for the end, and gives the exit status, or 128 plus the number of the signal.
  int wait();
  int stop();
  int kill();

  // What it has printed so far: on standard output, and on standard error.
  [[nodiscard]] std::string output() const;
  [[nodiscard]] std::string log() const;
  [[nodiscard]] bool logged(std::string_view text) const { return log().find(text) != std::string::npos; }
  [[nodiscard]] double resident_mib() const;

 private:
  support::Scratch streams_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

struct Finished {
  int status = 0;
  std::string output;
  std::string log;
};

Finished run_to_end(Command command);
// Standard output. Throws if the command fails.
std::string output_of(const Command& command);

}  // namespace e2e
