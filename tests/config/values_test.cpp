#include "config/values.hpp"

#include <gmock/gmock.h>

#include "config/config_error.hpp"
#include "tests/support/variable.hpp"

namespace config {
namespace {

using namespace std::chrono_literals;

TEST(Values, DurationsAreGos) {
  EXPECT_EQ(parse_duration("1m30s"), 90s);
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  EXPECT_EQ(parse_duration(".1s"), 100ms);
  EXPECT_EQ(parse_duration("0"), 0s);
  EXPECT_EQ(parse_duration("-5ms"), -5ms);
  EXPECT_EQ(parse_duration("1µs"), 1ms) << "a time that is not nothing must not become nothing";
  for (const char* wrong : {"", "10", "s", "1d", "1 s", "1..5s", "1e3s", "-", "9999999999h"}) {
    EXPECT_THROW(parse_duration(wrong), ConfigError) << wrong;
  }
}

TEST(Values, APrintedDurationReadsBack) {
  for (const base::Duration time : {0ms, 250ms, 30'000ms, 90'000ms, 600'000ms}) {
    EXPECT_EQ(parse_duration(format_duration(time)), time);
  }
}

TEST(Values, BooleansAreGosAndYamls) {
  for (const char* word : {"true", "T", "1", "Yes", "on"}) EXPECT_TRUE(parse_boolean(word)) << word;
  for (const char* word : {"FALSE", "f", "0", "no", "Off"}) EXPECT_FALSE(parse_boolean(word)) << word;
  for (const char* wrong : {"", "perhaps", "2"}) EXPECT_THROW(parse_boolean(wrong), ConfigError) << wrong;
}

TEST(Values, NumbersAreWholeWords) {
  EXPECT_EQ(parse_number("0.25"), 0.25);
  for (const char* wrong : {"0,25", "nan", "inf", "25%", ""}) EXPECT_THROW(parse_number(wrong), ConfigError) << wrong;
  for (const char* wrong : {"1.5", "99999999999", "5 "}) EXPECT_THROW(parse_integer(wrong), ConfigError) << wrong;
}

TEST(Values, AnAddressMayBeAPodsIpv6) {
  using testing::FieldsAre;
  EXPECT_THAT(parse_address(":8080"), FieldsAre("", 8080));
  EXPECT_THAT(parse_address("[::1]:80"), FieldsAre("::1", 80));
  EXPECT_THAT(parse_address("fd00::17:10357"), FieldsAre("fd00::17", 10357));
  EXPECT_THAT(parse_address("0"), FieldsAre("", 0));
  for (const char* wrong : {"8080", "host", "host:70000", "http://host:80", "$(POD_IP):8080"}) {
    EXPECT_THROW(parse_address(wrong), ConfigError) << wrong;
  }
}

TEST(Values, APathMayStartInTheUnitsCredentials) {
  const support::Variable folder("CREDENTIALS_DIRECTORY", "/run/given");
  EXPECT_EQ(parse_path("${CREDENTIALS_DIRECTORY}/hub", "/etc/w"), "/run/given/hub");
  EXPECT_EQ(parse_path("./hub", "/etc/w"), "/etc/w/hub");
  EXPECT_EQ(parse_path("/hub", "/etc/w"), "/hub");
  EXPECT_THROW(parse_path("~/.kube/config", "/etc/w"), ConfigError);
  EXPECT_THROW(parse_path("$HOME/hub", "/etc/w"), ConfigError);
}

}  // namespace
}  // namespace config
