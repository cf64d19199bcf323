#include "inspect/unified_diff.hpp"

#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace inspect {
namespace {

using testing::ElementsAre;

TEST(UnifiedDiff, EqualTextsHaveNone) { EXPECT_THAT(unified_diff("a\nb\n", "a\nb\n"), testing::IsEmpty()); }

TEST(UnifiedDiff, AnEmptySideIsNumberedZero) {
  EXPECT_THAT(unified_diff("", "a\nb\n"), ElementsAre("@@ -0,0 +1,2 @@", "+a", "+b"));
  EXPECT_THAT(unified_diff("a\n", ""), ElementsAre("@@ -1,1 +0,0 @@", "-a"));
}

TEST(UnifiedDiff, ChangesFarApartGetAHunkEach) {
  EXPECT_THAT(
      unified_diff("1\n2\n3\n4\n5\n6\n7\n8\n9\n", "one\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"),
      ElementsAre("@@ -1,4 +1,4 @@", "-1", "+one", " 2", " 3", " 4", "@@ -7,3 +7,4 @@", " 7", " 8", " 9", "+10"));
}

// Each line of these texts is one letter.
std::string patched(const std::string& before, const std::vector<std::string>& diff) {
  std::string after;
  std::size_t read = 0;
  for (const auto& line : diff) {
    if (line.starts_with("@@")) {
      const std::size_t start = 2 * (std::max(std::stoul(line.substr(4)), 1UL) - 1);
      after += before.substr(read, start - read);
      read = start;
      continue;
    }
    if (line[0] != '+') EXPECT_EQ(before.at(std::exchange(read, read + 2)), line[1]);
    if (line[0] != '-') after += line.substr(1) + "\n";
  }
  return after + before.substr(read);
}

TEST(UnifiedDiff, AppliedToTheFirstTextItGivesTheSecond) {
  std::mt19937 dice(1);
  for (int round = 0; round < 500; ++round) {
    std::string before;
    std::string after;
    for (auto lines = dice() % 60; lines > 0; --lines) {
      const std::string line = fmt::format("{:c}\n", static_cast<char>('a' + (dice() % 4)));
      if (dice() % 12 != 0) before += line;
      if (dice() % 12 != 0) after += line;
    }
    ASSERT_EQ(patched(before, unified_diff(before, after)), after) << before;
  }
}

TEST(UnifiedDiff, TextsTooLongToAlignAreReplacedWhole) {
  std::string before;
  std::string after;
  for (int line = 0; line < 3000; ++line) {
    before += "a\nb\n";
    after += "c\nb\n";
  }
  EXPECT_EQ(patched(before, unified_diff(before, after)), after);
}

}  // namespace
}  // namespace inspect
