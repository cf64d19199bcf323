#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/time.hpp"

// A fixed message plus fields, one line each, on standard error. Values are escaped here.
namespace base::log {

enum class Format : std::uint8_t { text, json };

struct Field {
  std::string_view key;
  std::string_view value;
};
using Fields = std::initializer_list<Field>;

// Debug lines appear from verbosity 4.
void configure(Format format, int verbosity);
bool debugging();

void debug(std::string_view message, Fields fields = {});
void info(std::string_view message, Fields fields = {});
void warn(std::string_view message, Fields fields = {});
void error(std::string_view message, Fields fields = {});

// Something that is retried: logs when it starts to fail, every ten minutes while it does, and when it works again.
class OutageLog {
 public:
  explicit OutageLog(std::string activity) : activity_(std::move(activity)) {}
  void failed(std::string_view cause);
  void cleared();
  [[nodiscard]] unsigned failures() const { return failures_; }

 private:
  std::string activity_;
  unsigned failures_ = 0;
  unsigned causes_told_ = 0;
  std::string last_cause_;
  Clock::time_point told_at_;
};

}  // namespace base::log
