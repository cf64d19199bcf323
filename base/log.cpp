#include "base/log.hpp"

#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/environment.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace base::log {
namespace {

Format chosen_format = Format::text;
bool to_journal = false;

// The variable is inherited by programs whose output goes elsewhere, so it names the stream.
bool stderr_is_journal() {
  struct stat stream{};
  return fstat(STDERR_FILENO, &stream) == 0 &&
         environment("JOURNAL_STREAM") == fmt::format("{}:{}", stream.st_dev, stream.st_ino);
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("worksync", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%v");
    return made;
  }();
  return instance;
}

std::string as_json(std::string_view level, std::string_view message, Fields fields) {
  // Milliseconds since the epoch, as karmada-agent's `ts` has it.
  const double now = static_cast<double>(wall_now().time_since_epoch().count()) / 1000;
  Object line{{"ts", now}, {"level", level}, {"logger", "worksync"}, {"msg", printable(message)}};
  for (const auto& [key, value] : fields) line[key] = printable(value);
  return to_json(std::move(line));
}

std::string as_text(std::string_view level, std::string_view message, Fields fields) {
  std::string line = fmt::format("{} {:<7} {}", micro_timestamp(), level, printable(message));
  for (const auto& [key, value] : fields) {
    const std::string shown = printable(value);
    const bool bare = !shown.empty() && shown.find_first_of(" \"=") == std::string::npos;
    line += fmt::format(" {}={}", key, bare ? shown : to_json(Json(shown)));
  }
  return line;
}

void write(spdlog::level::level_enum level, int priority, std::string_view message, Fields fields) {
  if (!logger().should_log(level)) return;
  const auto name = spdlog::level::to_string_view(level);
  const auto render = chosen_format == Format::json ? as_json : as_text;
  const std::string line = render({name.data(), name.size()}, message, fields);
  logger().log(level, to_journal ? fmt::format("<{}>{}", priority, line) : line);
}

}  // namespace

void configure(Format format, int verbosity) {
  chosen_format = format;
  to_journal = stderr_is_journal();
  logger().set_level(verbosity >= 4 ? spdlog::level::debug : spdlog::level::info);
}

bool debugging() { return logger().should_log(spdlog::level::debug); }

void debug(std::string_view message, Fields fields) { write(spdlog::level::debug, LOG_DEBUG, message, fields); }
void info(std::string_view message, Fields fields) { write(spdlog::level::info, LOG_INFO, message, fields); }
void warn(std::string_view message, Fields fields) { write(spdlog::level::warn, LOG_WARNING, message, fields); }
void error(std::string_view message, Fields fields) { write(spdlog::level::err, LOG_ERR, message, fields); }

void OutageLog::failed(std::string_view cause) {
  // A new cause is news, but a link that fails in a different way each time must not fill the log.
  const bool news = cause != last_cause_ && causes_told_ < 3;
  if (++failures_ > 1 && !news && Clock::now() - told_at_ < std::chrono::minutes(10)) return;
  ++causes_told_;
  last_cause_ = cause;
  told_at_ = Clock::now();
  warn("failing; will keep trying", {{"activity", activity_}, {"cause", cause}});
}

void OutageLog::cleared() {
  if (failures_ > 0) info("working again", {{"activity", activity_}, {"failures", std::to_string(failures_)}});
  failures_ = causes_told_ = 0;
}

}  // namespace base::log
