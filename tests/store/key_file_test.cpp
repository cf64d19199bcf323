#include <gmock/gmock.h>

#include "store/cipher.hpp"
#include "tests/support/scratch.hpp"

namespace store {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

const std::string kDigits = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
constexpr Key kCounting{0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                        16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

TEST(KeyFile, IsReadHoweverItWasSaved) {
  for (const std::string& text :
       {kDigits, kDigits + "\n", kDigits + "\r\n", kDigits + "\r", "\xEF\xBB\xBF" + kDigits + "\r\n",
        "\n \t" + kDigits + " \n\n", std::string("000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F")}) {
    EXPECT_EQ(parse_keys(text), Keys{kCounting}) << text;
  }
}

TEST(KeyFile, LaterLinesAreEarlierKeys) {
  EXPECT_EQ(parse_keys(kDigits + "\r\n" + std::string(64, '0')), (Keys{kCounting, Key{}}));
}

TEST(KeyFile, AnythingElseIsRefusedWithoutBeingShown) {
  support::Scratch scratch;
  for (const std::string& text :
       {std::string(), std::string(" \n"), kDigits.substr(1), kDigits + "0", kDigits + kDigits, "0x" + kDigits,
        kDigits.substr(0, 63) + "g", kDigits.substr(0, 60) + "\n" + kDigits.substr(60), kDigits + "\n0a0b0c",
        kDigits.substr(0, 32) + std::string(32, '\0'), "key: " + kDigits}) {
    const auto file = scratch.write("key", text);
    EXPECT_THAT([&] { read_keys(file); },
                ThrowsMessage<KeyError>(AllOf(HasSubstr("stateKeyFile " + file.string()), Not(HasSubstr("0a0b0c")))));
  }
}

TEST(KeyFile, AMissingOneNamesTheSetting) {
  const support::Scratch scratch;
  EXPECT_THAT([&] { read_keys(scratch.path() / "absent"); },
              ThrowsMessage<KeyError>(AllOf(HasSubstr("stateKeyFile"), HasSubstr("absent"))));
  EXPECT_THAT([&] { read_keys(scratch.path() / kDigits); },
              ThrowsMessage<KeyError>(AllOf(HasSubstr("not the key itself"), Not(HasSubstr("0a0b0c")))));
  EXPECT_EQ(read_keys(""), Keys{});
}

}  // namespace
}  // namespace store
