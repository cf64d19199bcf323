#pragma once

#include <cstdio>
#include <string_view>

#include "base/time.hpp"

namespace hub {

// A line on the terminal that is rewritten as a command goes on. Without a terminal it shows nothing.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine() { erase(); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(std::string_view line);
  // Due before anything else is printed.
  void erase();

 private:
  // Null if neither stream is a terminal.
  std::FILE* terminal_ = nullptr;
  bool is_shown_ = false;
  base::Clock::time_point next_change_;
};

}  // namespace hub
