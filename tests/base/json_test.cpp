#include "base/json.hpp"

#include <bit>
#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace base {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

std::string nested_lists(std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); }

TEST(Json, NestingIsLimitedTo256) {
  EXPECT_FALSE(too_deep(parse_json(nested_lists(256))));
  EXPECT_TRUE(too_deep(parse_json(nested_lists(257))));
  EXPECT_THAT([] { parse_json(nested_lists(100'000)); }, ThrowsMessage<Error>(HasSubstr("256")));
}

TEST(Json, AnObjectAtTheLimitStillParsesInsideAWorkInsideAnEvent) {
  const Json event = parse_json(R"({"object":{"spec":{"workload":{"manifests":[)" + nested_lists(256) + "]}}}}");
  EXPECT_FALSE(too_deep(items(event, {"object", "spec", "workload", "manifests"}).at(0)));
}

TEST(Json, ClippingKeepsAllButWhatIsTooDeep) {
  const Json clipped = parse_json_clipped(R"({"before":"[\"{\\","deep":)" + nested_lists(100'000) + R"(,"after":1})");
  EXPECT_EQ(text(clipped, {"before"}), R"(["{\)");
  EXPECT_EQ(integer(clipped, {"after"}), 1);
  EXPECT_TRUE(too_deep(clipped));
  EXPECT_THROW(parse_json_clipped(std::string(1000, '[')), Error);
}

TEST(Json, AMistakeIsNeverQuoted) {
  for (const char* wrong :
       {"", R"({"password":hunter2})", R"({"password":"hunter2")", "{} hunter2", "\"hunter2\xff\""}) {
    EXPECT_THAT([&] { parse_json(wrong); }, ThrowsMessage<Error>(Not(HasSubstr("hunter2"))));
  }
}

TEST(Json, PrintsNumbersAsGoReadsThem) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"3.0", "3"},
      {"1e3", "1000"},
      {"0.5", "0.5"},
      {"-9223372036854775808", "-9223372036854775808"},
      {"18446744073709551615", "18446744073709551615"},
      {"9007199254740993", "9007199254740993"},
  };
  for (const auto& [written, printed] : cases) EXPECT_EQ(to_json(parse_json(written)), printed);
  EXPECT_THROW(to_json(Json(std::numeric_limits<double>::infinity())), Error);
  EXPECT_THROW(to_json(Json(std::numeric_limits<double>::quiet_NaN())), Error);
}

TEST(Json, ReadsBackEveryCharacterThatItPrints) {
  std::string all = "é東😀";
  for (int code = 0; code < 128; ++code) all += static_cast<char>(code);
  Json value;
  ensure(value, {all}) = all;
  EXPECT_EQ(parse_json(to_json(value)), value);
  EXPECT_EQ(parse_json(to_pretty_json(value)), value);
}

TEST(Json, PrettyPrintingIndentsByTwoAndEndsTheLine) {
  EXPECT_EQ(to_pretty_json(parse_json(R"({"b":[1,{}],"a":[]})")),
            "{\n  \"b\": [\n    1,\n    {}\n  ],\n  \"a\": []\n}\n");
}

TEST(Json, ReadersGiveTheEmptyValueForAMissingStepOrAWrongType) {
  const Json value = parse_json(R"({"word":"true","number":1,"huge":1e300,"list":[{}]})");
  EXPECT_EQ(find(value, {"word", "deeper"}), nullptr);
  EXPECT_TRUE(at(value, {"absent", "deeper"}).is_null());
  EXPECT_EQ(text(value, {"number"}), "");
  EXPECT_EQ(integer(value, {"word"}, 7), 7);
  EXPECT_EQ(integer(value, {"huge"}, 7), 7);
  EXPECT_FALSE(flag(value, {"word"}));
  EXPECT_TRUE(items(value, {"word"}).empty());
  EXPECT_TRUE(fields(value, {"list"}).empty());
}

TEST(Json, EnsureMakesItsWayAndEraseKeepsTheOrder) {
  Json value = parse_json(R"({"a":1,"b":"scalar","c":3,"d":4})");
  ensure(value, {"b", "x"}) = 2;
  EXPECT_TRUE(erase(value, {"a"}));
  EXPECT_FALSE(erase(value, {"c", "x"}));
  EXPECT_FALSE(erase(value, {"absent", "x"}));
  EXPECT_EQ(to_json(value), R"({"b":{"x":2},"c":3,"d":4})");
}

// If one of these changes, every store fails its checksums and every object looks drifted after an upgrade.
TEST(Hash, OfTextIsTheSameInEveryRelease) {
  const std::vector<std::pair<const char*, std::uint64_t>> cases{
      {"", 0x55891a90b24f2f83U},          {"a", 0xab81764bdce3d93dU},
      {"1234567", 0x69c6f697d4e26a34U},   {"12345678", 0xf155f937516d19b3U},
      {"123456789", 0x5cc3bc06d9298a1dU}, {"karmada-es-shop-17", 0x0ca6652747354ea2U},
      {"é", 0x8a324a7d41fcd5a1U},
  };
  for (const auto& [bytes, hash] : cases) EXPECT_EQ(hash_text(bytes), hash) << bytes;
  EXPECT_EQ(hash_text("a", 7), 0xfb971df82291bf9eU);
}

TEST(Hash, OfJsonIsTheSameInEveryRelease) {
  const std::vector<std::pair<const char*, std::uint64_t>> cases{
      {"null", 0x29295dd0c493d06fU},
      {"true", 0xe370ec4f2b0c9ea8U},
      {"false", 0x82bc719a85eef0bcU},
      {"0", 0x1130229a174dba98U},
      {"-1", 0x59bfc143bb524958U},
      {"0.5", 0x9be9f72e58b7f2baU},
      {R"("")", 0x7d2126f88ac95108U},
      {R"("web")", 0xf9df753351bcaffdU},
      {"[]", 3},
      {"{}", 0xdc68ac2663ad057dU},
      {"[1,[2]]", 0x76a0f1065e6a38d8U},
      {R"({"spec":{"replicas":3,"paused":false},"kind":"Deployment"})", 0x0f7326dba10bf0cdU},
  };
  for (const auto& [written, hash] : cases) EXPECT_EQ(hash_json(parse_json(written)), hash) << written;
}

TEST(Hash, IgnoresTheOrderOfKeysAndHowANumberIsWritten) {
  EXPECT_EQ(hash_json(parse_json(R"({"a":1,"b":{"c":2,"d":3}})")),
            hash_json(parse_json(R"({"b":{"d":3.0,"c":2},"a":1})")));
}

TEST(Hash, TellsApartValuesThatAreAlike) {
  std::map<std::uint64_t, const char*> seen;
  for (const char* written : {"1",
                              R"("1")",
                              "1.5",
                              "[1]",
                              "[[1]]",
                              "[1,2]",
                              "[2,1]",
                              "[[1],2]",
                              "[[],[]]",
                              "[[[]]]",
                              "[null]",
                              "{}",
                              R"({"a":null})",
                              R"({"a":{}})",
                              R"({"a":1,"b":2})",
                              R"({"a":2,"b":1})",
                              R"({"ab":"c"})",
                              R"({"a":"bc"})",
                              R"("")",
                              R"("\u0000")"}) {
    const auto [first, is_new] = seen.emplace(hash_json(parse_json(written)), written);
    EXPECT_TRUE(is_new) << written << " and " << first->second;
  }
}

TEST(Ensure, MovesNothingWhenThePlaceIsThere) {
  Json value = parse_json(R"({"a":1,"b":2})");
  const Json* sibling = find(value, {"b"});
  ensure(value, {"a"}) = 3;
  EXPECT_EQ(find(value, {"b"}), sibling);
}

TEST(Json, EveryDoubleReadsBackToTheBit) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const double number =
        i % 2 == 0 ? std::bit_cast<double>(random()) : std::uniform_real_distribution<double>(-180, 180)(random);
    if (!std::isfinite(number)) continue;
    const std::string alone = to_json(number);
    ASSERT_EQ(parse_json(alone).to_number<double>(), number) << alone;
    ASSERT_EQ(parse_json("[1.5," + alone + "]").at(1).to_number<double>(), number) << alone;
  }
}

TEST(Json, EscapesWhatYamlWouldFoldOrRefuse) {
  const Json text("\x7f\u0085\u009f\u00a0\u2028\u2029\ufeff\uffff\u00e9\U0001f600");
  EXPECT_EQ(to_json(text), "\"\\u007f\\u0085\\u009f\u00a0\\u2028\\u2029\\ufeff\\uffff\u00e9\U0001f600\"");
  EXPECT_EQ(parse_json(to_json(text)), text);
}

}  // namespace
}  // namespace base
