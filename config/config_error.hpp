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

  // Where in a setting's value the mistake is, as a JSON pointer.
  std::string pointer;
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

// A ConfigError from `action` is about what lies at this pointer, or about this item of the list.
template <class Action>
void at_pointer(const std::string& pointer, const Action& action) {
  try {
    action();
  } catch (ConfigError& error) {
    error.pointer.insert(0, pointer);
    throw;
  }
}

template <class List, class Item, class Action>
void at_item(const List& list, const Item& item, const Action& action) {
  at_pointer(fmt::format("/{}", &item - list.data()), action);
}

}  // namespace config
