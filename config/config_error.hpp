#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace config {

// The command line or the configuration is wrong, so trying again will not help: exit status 2.
class ConfigError : public base::Error {
 public:
  using base::Error::Error;
};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> message, Args&&... args) {
  throw ConfigError(fmt::format(message, std::forward<Args>(args)...));
}

// Gives what `action` gives. Its base::Error becomes a ConfigError, with `prefix` before the message.
template <class Action>
auto or_reject(std::string_view prefix, const Action& action) {
  try {
    return action();
  } catch (const base::Error& error) {
    reject("{}{}", prefix, error.what());
  }
}

// The candidate that is the fewest slips of the hand away from `word`. Case, `_` and `-` do not count.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace config
