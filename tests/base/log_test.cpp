#include "base/log.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/variable.hpp"

namespace base::log {
namespace {

std::string logged_with_journal_at(int inodes_away) {
  testing::internal::CaptureStderr();
  struct stat stream{};
  fstat(STDERR_FILENO, &stream);
  {
    const support::Variable journal("JOURNAL_STREAM", fmt::format("{}:{}", stream.st_dev, stream.st_ino + inodes_away));
    configure(Format::text, 4);
  }
  for (const auto write : {debug, info, warn, error}) write("line", {});
  std::string lines = testing::internal::GetCapturedStderr();
  configure(Format::text, 0);
  return lines;
}

TEST(Log, LevelsArePrioritiesOnlyOnTheJournalsOwnStream) {
  EXPECT_THAT(logged_with_journal_at(0),
              testing::MatchesRegex("<7>.*debug.*\n<6>.*info.*\n<4>.*warning.*\n<3>.*error.*"));
  EXPECT_THAT(logged_with_journal_at(1), testing::MatchesRegex("[^<]*error[^<]*"));
}

}  // namespace
}  // namespace base::log
