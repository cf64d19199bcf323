#include "store/record_codec.hpp"

#include <gmock/gmock.h>

namespace store {
namespace {

TEST(RecordCodec, RowsComeBackWhateverBytesTheyHold) {
  const std::vector<std::pair<std::string, std::string>> written{
      {"a b\n", "1 2 \n"}, {"", ""}, {"k", std::string(3, '\0')}};
  std::string rows;
  for (const auto& [key, value] : written) append_row(rows, key, value);
  std::vector<std::pair<std::string, std::string>> read;
  each_row(unpack_rows(pack_rows(rows, {}), {}).rows, [&](auto key, auto value) { read.emplace_back(key, value); });
  EXPECT_EQ(read, written);
  EXPECT_THROW(each_row(rows.substr(0, rows.size() - 1), [](auto, auto) {}), base::Error);
}

TEST(RecordCodec, OnlyItsKeyOpensASealedRecordAndNoDamagePassesUnnoticed) {
  const Key old_key = random_key();
  const Key new_key = random_key();
  const std::string sealed = pack_rows("rows", {old_key});
  EXPECT_THROW(unpack_rows(sealed, {}), KeyError);
  EXPECT_THROW(unpack_rows(sealed, {new_key}), KeyError);
  EXPECT_FALSE(unpack_rows(sealed, {new_key, old_key}).has_first_key);
  EXPECT_FALSE(unpack_rows(pack_rows("rows", {}), {new_key}).has_first_key);
  for (const std::string& whole : {sealed, pack_rows("rows", {})}) {
    EXPECT_EQ(unpack_rows(whole, {old_key}).rows, "rows");
    for (std::size_t size = 0; size < whole.size(); ++size)
      EXPECT_THROW(unpack_rows(whole.substr(0, size), {old_key}), base::Error);
  }
}

}  // namespace
}  // namespace store
