#pragma once

#include <algorithm>

#include "base/time.hpp"

namespace base {

// A token bucket. A rate of 0 is no limit.
class RateLimit {
 public:
  RateLimit(double per_second, int burst) : rate_(per_second), burst_(std::max(burst, 1)), tokens_(burst_) {}

  // Takes a token, and says how long to wait before using it.
  Duration reserve(Clock::time_point now) {
    if (rate_ <= 0) return Duration(0);
    tokens_ = std::min(burst_, tokens_ + (rate_ * std::chrono::duration<double>(now - filled_at_).count())) - 1;
    filled_at_ = now;
    return std::chrono::ceil<Duration>(std::chrono::duration<double>(std::max(0.0, -tokens_ / rate_)));
  }

 private:
  double rate_;
  double burst_;
  double tokens_;
  Clock::time_point filled_at_;
};

}  // namespace base
