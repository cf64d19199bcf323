#pragma once

#include <chrono>
#include <functional>

#include "base/async.hpp"

namespace support {

// Runs spawned tasks until `done`. False if that never comes; the wait is long so that a busy machine does not matter.
inline bool turn_until(const std::function<bool()>& done) {
  const auto deadline = base::Clock::now() + std::chrono::seconds(20);
  while (!done()) {
    if (base::Clock::now() > deadline) return false;
    base::run(base::sleep(base::Duration(2)));
  }
  return true;
}

}  // namespace support
