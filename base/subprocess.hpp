#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace base {

// Runs a program from PATH, with `variables` laid over our environment, and returns its standard output. Blocks.
// The program reads `input`, and its standard error is dropped, since it may hold secrets.
// Throws Error if it fails, outlasts the time limit or prints more than 1 MiB.
std::string output_of(const std::string& program, std::vector<std::string> arguments,
                      const std::map<std::string, std::string>& variables, Duration time_limit,
                      std::string_view input = {});

}  // namespace base
