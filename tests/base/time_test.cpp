#include "base/time.hpp"

#include <limits>
#include <set>

#include <gmock/gmock.h>

#include "base/duration.hpp"
#include "base/error.hpp"
#include "tests/support/variable.hpp"

namespace base {
namespace {

using namespace std::chrono_literals;

constexpr WallTime kBillennium{1'000'000'000s};

TEST(Timestamp, IsUtcWhateverTheLocalZone) {
  const support::Variable zone("TZ", "JST-9");
  EXPECT_EQ(timestamp(kBillennium + 999'999us), "2001-09-09T01:46:40Z");
  EXPECT_EQ(micro_timestamp(kBillennium + 42us), "2001-09-09T01:46:40.000042Z");
  EXPECT_EQ(parse_timestamp("2001-09-09T01:46:40Z"), kBillennium);
}

TEST(Timestamp, ReadsFractionsAndOffsets) {
  const std::vector<std::pair<const char*, std::chrono::microseconds>> cases{
      {"2001-09-09T01:46:40.5Z", 500ms},
      {"2001-09-09T01:46:40.123456789Z", 123'456us},
      {"2001-09-09T07:16:40+05:30", 0s},
      {"2001-09-08T17:46:40.000001-08:00", 1us},
  };
  for (const auto& [written, later] : cases) EXPECT_EQ(parse_timestamp(written), kBillennium + later) << written;
}

TEST(Timestamp, ReadsBackYearsFarFromNow) {
  for (const char* written :
       {"1969-12-31T23:59:59.250000Z", "2038-01-19T03:14:08.000000Z", "9999-12-31T23:59:59.999999Z"}) {
    EXPECT_EQ(micro_timestamp(parse_timestamp(written).value()), written);
  }
}

TEST(Timestamp, RefusesWhatIsNotRfc3339) {
  for (const char* wrong :
       {"", "soon", "2001-09-09", "2001-09-09T01:46:40", "2001-13-09T01:46:40Z", "2001-09-09T01:46:40Z!",
        "infinite-future", "999999999-01-01T00:00:00Z", "2001-02-30T00:00:00Z"}) {
    EXPECT_FALSE(parse_timestamp(wrong).has_value()) << wrong;
  }
}

TEST(Timestamp, ReadsTheDateOfAnHttpReply) {
  EXPECT_EQ(parse_http_date("Sun, 09 Sep 2001 01:46:40 GMT"), kBillennium);
  EXPECT_EQ(parse_http_date(""), std::nullopt);
}

TEST(Duration, IsSpeltAsInGo) {
  const std::vector<std::pair<const char*, Duration>> cases{{"0s", 0s},     {"250ms", 250ms}, {"1.5s", 1500ms},
                                                            {"1m30s", 90s}, {"-10m", -10min}, {"24h", 24h}};
  for (const auto& [text, time] : cases) {
    EXPECT_EQ(parse_duration(text), time);
    EXPECT_EQ(format_duration(time), text);
  }
  EXPECT_EQ(parse_duration("+2000µs1000μs"), 3ms);
  EXPECT_EQ(parse_duration("-1ns"), -1ms);
  for (const char* wrong : {"inf", "-inf", " 1s", "1s ", "1S", "1m-1s", "876001h", "99999999999999999999h"})
    EXPECT_THROW(parse_duration(wrong), Error) << wrong;
}

TEST(Backoff, DoublesUpToThirtySecondsAndStaysThere) {
  const Backoff backoff{.first = 1s};
  const std::vector<std::pair<unsigned, Duration>> cases{
      {1, 1s}, {2, 2s}, {3, 4s}, {5, 16s}, {6, 30s}, {64, 30s}, {std::numeric_limits<unsigned>::max(), 30s}};
  for (const auto& [failures, ceiling] : cases) EXPECT_EQ(backoff.ceiling(failures), ceiling) << failures;
}

TEST(Backoff, JitterSpreadsDelaysOverTheUpperHalf) {
  std::set<Duration> seen;
  for (int i = 0; i < 200; ++i) seen.insert(Backoff{}.delay(100));
  EXPECT_GE(*seen.begin(), 15s);
  EXPECT_LE(*seen.rbegin(), 30s);
  EXPECT_GT(seen.size(), 100U);
  EXPECT_EQ(jittered(0ms), 0ms);
}

}  // namespace
}  // namespace base
