#include "tests/e2e/harness/waiting.hpp"

#include <thread>

#include "base/error.hpp"

namespace e2e {
namespace {

bool becomes(bool wanted, const std::function<bool()>& holds, base::Duration time) {
  const auto deadline = base::Clock::now() + time;
  for (base::Duration pause = 5ms; holds() != wanted; pause = std::min(pause * 2, 100ms)) {
    if (base::Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace

void eventually(std::string_view what, const std::function<bool()>& holds, base::Duration within,
                std::source_location where) {
  if (!becomes(true, holds, within)) {
    base::fail("{}:{}: not true after {} ms: {}", where.file_name(), where.line(), within.count(), what);
  }
}

void stays(std::string_view what, const std::function<bool()>& holds, base::Duration during,
           std::source_location where) {
  if (becomes(false, holds, during)) base::fail("{}:{}: did not stay true: {}", where.file_name(), where.line(), what);
}

}  // namespace e2e
