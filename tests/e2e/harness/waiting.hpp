#pragma once

#include <functional>
#include <source_location>
#include <string_view>

#include "base/time.hpp"

// Both end the test, by an exception that names the place and `what`.
namespace e2e {

using namespace std::chrono_literals;

void eventually(std::string_view what, const std::function<bool()>& holds, base::Duration within = 30s,
                std::source_location where = std::source_location::current());

void stays(std::string_view what, const std::function<bool()>& holds, base::Duration during = 1500ms,
           std::source_location where = std::source_location::current());

}  // namespace e2e
