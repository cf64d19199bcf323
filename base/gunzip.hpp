#pragma once

#include <functional>
#include <string_view>

#include <zlib.h>

namespace base {

// Unpacks a gzip stream piece by piece, so that its size never matters.
class Gunzip {
 public:
  Gunzip();
  ~Gunzip();
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;

  // Throws Error if the data is not gzip.
  void feed(std::string_view packed, const std::function<void(std::string_view)>& sink);
  [[nodiscard]] bool finished() const { return finished_; }

 private:
  z_stream stream_{};
  bool finished_ = false;
};

}  // namespace base
