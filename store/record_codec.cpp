#include "store/record_codec.hpp"

#include <zlib.h>

#include "base/gunzip.hpp"
#include "base/text.hpp"

namespace store {
namespace {

constexpr char kPlainMark = 'P';
constexpr char kSealedMark = 'S';
// Well above the largest Work, and it keeps a forged record from filling the memory.
constexpr std::size_t kMostRowBytes = 4 * base::kMaxObjectBytes;

std::string gzipped(std::string_view text) {
  constexpr int kGzipWindow = 15 + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    base::fail("zlib cannot start");
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const int result = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (result != Z_STREAM_END) base::fail("zlib cannot compress");
  return packed;
}

std::string gunzipped(std::string_view packed) {
  std::string text;
  base::Gunzip gunzip;
  gunzip.feed(packed, [&](std::string_view piece) {
    if (text.append(piece).size() > kMostRowBytes) base::fail("it is larger than any record");
  });
  if (!gunzip.finished()) base::fail("it is cut short");
  return text;
}

}  // namespace

void append_row(std::string& rows, std::string_view key, std::string_view value) {
  fmt::format_to(std::back_inserter(rows), "{} {} {}{}\n", key.size(), value.size(), key, value);
}

void each_row(std::string_view rows, const std::function<void(std::string_view, std::string_view)>& visit) {
  while (!rows.empty()) {
    const auto key_size = base::parse_as<std::uint32_t>(base::take_until(rows, ' '));
    const auto value_size = base::parse_as<std::uint32_t>(base::take_until(rows, ' '));
    if (!key_size || !value_size || std::size_t{*key_size} + *value_size >= rows.size())
      base::fail("a row is cut short");
    visit(rows.substr(0, *key_size), rows.substr(*key_size, *value_size));
    rows.remove_prefix(std::size_t{*key_size} + *value_size + 1);
  }
}

std::string pack_rows(std::string_view rows, const Keys& keys) {
  return keys.empty() ? kPlainMark + gzipped(rows)
                      : kSealedMark + Cipher(keys.front()).seal("record", "", gzipped(rows));
}

Unpacked unpack_rows(std::string_view packed, const Keys& keys) {
  if (packed.starts_with(kPlainMark)) return {gunzipped(packed.substr(1)), keys.empty()};
  if (!packed.starts_with(kSealedMark)) base::fail("it is not of a known format");
  for (const Key& key : keys) {
    if (const auto opened = Cipher(key).open("record", "", packed.substr(1)))
      return {gunzipped(*opened), key == keys.front()};
  }
  throw KeyError("it is sealed with a key that stateKeyFile does not hold, or it is damaged");
}

}  // namespace store
