#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace kube {

// An amount such as 500m or 1.5Gi. As in Kubernetes, what is parsed is rounded up to a billionth and capped at 2^63-1.
class Quantity {
 public:
  // How it prints: 1500k, 1536Mi or 15e3. It plays no part in comparisons.
  enum class Format : std::uint8_t { decimal, binary, exponent };

  Quantity() = default;
  static std::optional<Quantity> parse(std::string_view text);
  // From a string or a number.
  static std::optional<Quantity> of(const base::Json& value);
  static Quantity from_units(std::int64_t units, Format format = Format::decimal);
  static Quantity from_millis(std::int64_t millis);

  // Both are rounded away from zero, and stop at the ends of their type.
  [[nodiscard]] std::int64_t units() const;
  [[nodiscard]] std::int64_t millis() const;
  [[nodiscard]] double approximate() const;
  [[nodiscard]] bool is_zero() const { return nanos_ == 0; }
  // The canonical form, which a server would store.
  [[nodiscard]] std::string text() const;

  // A sum takes the format of its first term that is not zero.
  Quantity& operator+=(const Quantity& other);
  Quantity& operator-=(const Quantity& other);
  bool operator==(const Quantity& other) const { return nanos_ == other.nanos_; }
  std::strong_ordering operator<=>(const Quantity& other) const { return nanos_ <=> other.nanos_; }

 private:
  Quantity(__int128 nanos, Format format) : nanos_(nanos), format_(format) {}

  __int128 nanos_ = 0;
  Format format_ = Format::decimal;
};

}  // namespace kube
