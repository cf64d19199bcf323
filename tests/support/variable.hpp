#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace support {

// Sets an environment variable, or with no value unsets it, for as long as it lives.
class Variable {
 public:
  explicit Variable(const char* name, const std::optional<std::string>& value = std::nullopt) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    assign(value);
  }
  ~Variable() { assign(old_); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;

 private:
  void assign(const std::optional<std::string>& value) const {
    if (value) {
      setenv(name_, value->c_str(), 1);
    } else {
      unsetenv(name_);
    }
  }

  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace support
