#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/time.hpp"

namespace base {

// Something could not be done. The message is written for the user.
class Error : public std::runtime_error {
 public:
  // The request behind it. kube/errors.hpp says what that means.
  struct Cause {
    // 0 if no answer came.
    int code = 0;
    // The server's own account, or null.
    Json status;
    Duration retry_after{0};
    std::vector<std::string> warnings;
  };

  using std::runtime_error::runtime_error;
  Error(const std::string& message, Cause cause)
      : std::runtime_error(message), cause_(std::make_shared<const Cause>(std::move(cause))) {}
  // Other words for the same failure.
  Error(const std::string& message, const Error& earlier) : std::runtime_error(message), cause_(earlier.cause_) {}

  // Null if no request failed.
  [[nodiscard]] const Cause* cause() const { return cause_.get(); }
  [[nodiscard]] Duration retry_after() const { return cause_ ? cause_->retry_after : Duration(0); }

 private:
  std::shared_ptr<const Cause> cause_;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace base
