#pragma once

#include <array>

#include "base/json.hpp"

namespace release {

// A SHA-256.
struct Digest {
  std::array<unsigned char, 32> bytes{};

  static Digest of(std::string_view text);
  // Throws base::Error unless the text is 64 hexadecimal digits.
  static Digest parse(std::string_view hex);
  [[nodiscard]] std::string hex() const;
  bool operator==(const Digest&) const = default;
};

// Compact JSON with the keys of every object in the order of their bytes, so that equal values give equal text.
std::string canonical_json(const base::Json& value);

// All of a Work that a site acts on, as canonical JSON: `id`, `name`, `preserve` and `workload`. A revision is named
// by the digest of this text.
std::string revision_of(const base::Json& work);

}  // namespace release
