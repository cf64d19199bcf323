#include "base/text.hpp"

#include <gmock/gmock.h>

namespace base {
namespace {

TEST(Base64, MatchesTheVectorsOfRfc4648BothWays) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {"foob", "Zm9vYg=="}, {"foobar", "Zm9vYmFy"}};
  for (const auto& [bytes, encoded] : cases) {
    EXPECT_EQ(to_base64(bytes), encoded);
    EXPECT_EQ(from_base64(encoded), bytes);
  }
}

TEST(Base64, CarriesEveryByteValue) {
  std::string bytes;
  for (int value = 255; value >= 0; --value) bytes += static_cast<char>(value);
  EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
}

TEST(Base64, SkipsWhiteSpace) { EXPECT_EQ(from_base64(" Zm9v\r\nYg==\n"), "foob"); }

TEST(Base64, RefusesWhatIsNotBase64) {
  for (const char* wrong :
       {"Zg", "Zg=", "Z===", "====", "Zm9*", "Zm_v", "Zg==Zg==", "Z=9v", "Zg..", "Zg=.", "Zm8.", "Zm9v="}) {
    EXPECT_EQ(from_base64(wrong), std::nullopt) << wrong;
  }
}

TEST(Base64, RefusesANulByte) { EXPECT_EQ(from_base64(std::string("Zm9v\0Zm9v", 9)), std::nullopt); }

TEST(Base64, ForUrlsHasItsOwnAlphabetAndNoPadding) { EXPECT_EQ(to_base64_url("\xfb\xff"), "-_8"); }

TEST(Text, UrlEscapeLeavesOnlyUnreservedCharacters) {
  EXPECT_EQ(url_escape("aZ09-._~"), "aZ09-._~");
  EXPECT_THAT(url_escape("a b/?#&=+%\né"), testing::StrCaseEq("a%20b%2F%3F%23%26%3D%2B%25%0A%C3%A9"));
}

TEST(Text, SplitGivesTheTrimmedPiecesThatAreNotEmpty) {
  EXPECT_THAT(split(" a ,, b c,\t,d,", ','), testing::ElementsAre("a", "b c", "d"));
  EXPECT_THAT(split("", ','), testing::IsEmpty());
}

TEST(Text, PrintableEscapesControlsAndInvalidUtf8Only) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"café 東京", "café 東京"},      {"one\ntwo", R"(one\ntwo)"}, {"\x1b[2J\r", R"(\x1b[2J\x0d)"},
      {"\x7f\xc2\x9b", R"(\x7f\x9b)"}, {"\xffz", R"(\xffz)"},       {"\xe6\x9d", R"(\xe6\x9d)"},
      {"\xc3z", R"(\xc3z)"},
  };
  for (const auto& [raw, shown] : cases) EXPECT_EQ(printable(raw), shown);
}

TEST(Text, ShortenedCutsBetweenCharactersAndMarksTheCut) {
  EXPECT_EQ(shortened("abcdef", 6), "abcdef");
  EXPECT_EQ(shortened("abcdefg", 6), "abc...");
  EXPECT_EQ(shortened("東京東京", 8), "東...");
  EXPECT_EQ(shortened("東京東京", 9), "東京...");
}

TEST(Text, ShortenedNeverExceedsItsLimit) {
  for (std::size_t limit = 0; limit < 14; ++limit) EXPECT_LE(shortened("東京東京", limit).size(), limit);
}

TEST(Text, EachUuidIsNewAndOfVersion4) {
  EXPECT_THAT(random_uuid(),
              testing::MatchesRegex("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"));
  EXPECT_NE(random_uuid(), random_uuid());
}

}  // namespace
}  // namespace base
