#pragma once

#include <stdexcept>
#include <string>

#include <zlib.h>

namespace kube {

inline constexpr std::string_view kGzipEncoding = "Content-Encoding: gzip\r\n";

inline std::string gzipped(std::string plain) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kWithGzipHeader, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const int result = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (result != Z_STREAM_END) throw std::runtime_error("zlib could not pack the text");
  return packed;
}

}  // namespace kube
