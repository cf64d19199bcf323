#pragma once

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace store {

using Key = std::array<unsigned char, 32>;
// The first seals the store. The others open one that was sealed before the key was changed.
using Keys = std::vector<Key>;

// The key is missing or wrong, which says nothing against the store. The message holds nothing of the key file's.
class KeyError : public base::Error {
 public:
  using base::Error::Error;
};

// One key of 64 hex digits on each line. Throws KeyError.
Keys parse_keys(std::string_view text);
// None for an empty path. Throws KeyError.
Keys read_keys(const std::filesystem::path& file);

}  // namespace store
