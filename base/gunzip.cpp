#include "base/gunzip.hpp"

#include <array>

#include "base/error.hpp"

namespace base {

Gunzip::Gunzip() {
  constexpr int kGzipHeader = 16;
  if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) fail("zlib could not start");
}

Gunzip::~Gunzip() { inflateEnd(&stream_); }

void Gunzip::feed(std::string_view packed, const std::function<void(std::string_view)>& sink) {
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
  stream_.avail_in = static_cast<uInt>(packed.size());
  std::array<char, 65536> block;
  for (bool more = true; more && !finished_;) {
    stream_.next_out = reinterpret_cast<Bytef*>(block.data());
    stream_.avail_out = block.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) fail("the reply is not valid gzip");
    finished_ = result == Z_STREAM_END;
    more = stream_.avail_out == 0;
    if (stream_.avail_out < block.size()) sink({block.data(), block.size() - stream_.avail_out});
  }
}

}  // namespace base
