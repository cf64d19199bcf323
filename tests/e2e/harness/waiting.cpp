#include "tests/e2e/harness/waiting.hpp"

#include <thread>

#include "kube/error.hpp"

namespace e2e {
namespace {

bool becomes(bool wanted, const std::function<bool()>& holds, kube::Duration time) {
  const auto deadline = kube::Clock::now() + time;
  for (kube::Duration pause = 5ms; holds() != wanted; pause = std::min(pause * 2, 100ms)) {
    if (kube::Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace

void eventually(std::string_view what, const std::function<bool()>& holds, kube::Duration within,
                std::source_location where) {
  if (!becomes(true, holds, within)) {
    kube::fail("{}:{}: not true after {} ms: {}", where.file_name(), where.line(), within.count(), what);
  }
}

void stays(std::string_view what, const std::function<bool()>& holds, kube::Duration during,
           std::source_location where) {
  if (becomes(false, holds, during)) kube::fail("{}:{}: did not stay true: {}", where.file_name(), where.line(), what);
}

}  // namespace e2e
