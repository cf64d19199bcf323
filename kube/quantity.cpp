#include "kube/quantity.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "base/text.hpp"

namespace kube {
namespace {

constexpr __int128 kNanosPerUnit = 1'000'000'000;
constexpr __int128 kMostUnits = std::numeric_limits<std::int64_t>::max();
constexpr __int128 kMostNanos = kMostUnits * kNanosPerUnit;
// From 10^-9 in steps of 1000, and from 2^10 in steps of 1024.
constexpr std::string_view kDecimalSuffixes = "num kMGTPE";
constexpr std::string_view kBinarySuffixes = "KMGTPE";

struct QuantityScale {
  Quantity::Format format = Quantity::Format::decimal;
  std::int64_t power_of_ten = 0;
  std::size_t power_of_1024 = 0;
};

std::optional<QuantityScale> scale_of(std::string_view suffix) {
  if (suffix.empty()) return QuantityScale{};
  if (const auto step = kDecimalSuffixes.find(suffix[0]); suffix.size() == 1) {
    if (step == std::string_view::npos || suffix == " ") return std::nullopt;
    return QuantityScale{.power_of_ten = 3 * static_cast<std::int64_t>(step) - 9};
  }
  if (const auto step = kBinarySuffixes.find(suffix[0]); suffix.substr(1) == "i" && step != std::string_view::npos) {
    return QuantityScale{.format = Quantity::Format::binary, .power_of_1024 = step + 1};
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  suffix.remove_prefix(suffix[1] == '+' && !suffix.substr(2).starts_with('-') ? 2 : 1);
  const auto power = base::parse_as<int>(suffix);
  if (!power) return std::nullopt;
  return QuantityScale{.format = Quantity::Format::exponent, .power_of_ten = *power};
}

// On the digits themselves, so that no length of fraction loses precision.
void multiply_digits_by_1024(std::string& digits) {
  int carry = 0;
  for (auto place = digits.size(); place-- > 0;) {
    carry += (digits[place] - '0') * 1024;
    digits[place] = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

// digits * 10^power, rounded up and capped.
__int128 scaled_digits(std::string_view digits, std::int64_t power) {
  const auto kept =
      static_cast<std::size_t>(std::max<std::int64_t>(0, std::ssize(digits) + std::min<std::int64_t>(power, 0)));
  __int128 value = 0;
  for (const char digit : digits.substr(0, kept)) value = std::min(value * 10 + (digit - '0'), kMostNanos);
  if (digits.find_first_not_of('0', kept) != std::string_view::npos) ++value;
  for (; power > 0 && value != 0 && value < kMostNanos; --power) value *= 10;
  return std::min(value, kMostNanos);
}

std::int64_t divided_outwards(__int128 value, __int128 divisor) {
  const __int128 quotient = (value + (value < 0 ? 1 - divisor : divisor - 1)) / divisor;
  return static_cast<std::int64_t>(std::clamp(quotient, -kMostUnits, kMostUnits));
}

std::string_view take_digits(std::string_view& text) {
  return base::take_front(text, text.find_first_not_of("0123456789"));
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  std::string digits(take_digits(text));
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
    digits += fraction;
  }
  const auto scale = scale_of(text);
  if (digits.empty() || !scale) return std::nullopt;
  for (std::size_t i = 0; i < scale->power_of_1024; ++i) multiply_digits_by_1024(digits);
  const __int128 nanos = scaled_digits(digits, scale->power_of_ten + 9 - std::ssize(fraction));
  return Quantity(negative ? -nanos : nanos, scale->format);
}

std::optional<Quantity> Quantity::of(const base::Json& value) {
  if (value.is_string()) return parse(value.get_string());
  if (!value.is_number() || (value.is_double() && !std::isfinite(value.get_double()))) return std::nullopt;
  return parse(base::to_json(value));
}

Quantity Quantity::from_units(std::int64_t units, Format format) { return {units * kNanosPerUnit, format}; }

Quantity Quantity::from_millis(std::int64_t millis) { return {millis * (kNanosPerUnit / 1000), Format::decimal}; }

std::int64_t Quantity::units() const { return divided_outwards(nanos_, kNanosPerUnit); }

std::int64_t Quantity::millis() const { return divided_outwards(nanos_, kNanosPerUnit / 1000); }

double Quantity::approximate() const {
  return static_cast<double>(static_cast<long double>(nanos_) / static_cast<long double>(kNanosPerUnit));
}

std::string Quantity::text() const {
  if (nanos_ == 0) return "0";
  std::size_t step = 0;
  if (__int128 whole = nanos_ / kNanosPerUnit;
      format_ == Format::binary && nanos_ % kNanosPerUnit == 0 && (whole >= 1024 || whole <= -1024)) {
    for (; whole % 1024 == 0 && step < kBinarySuffixes.size(); ++step) whole /= 1024;
    return step == 0 ? fmt::format("{}", whole) : fmt::format("{}{}i", whole, kBinarySuffixes[step - 1]);
  }
  __int128 mantissa = nanos_;
  for (; mantissa % 1000 == 0 && step + 1 < kDecimalSuffixes.size(); ++step) mantissa /= 1000;
  if (kDecimalSuffixes[step] == ' ') return fmt::format("{}", mantissa);
  if (format_ == Format::exponent) return fmt::format("{}e{}", mantissa, 3 * static_cast<int>(step) - 9);
  return fmt::format("{}{}", mantissa, kDecimalSuffixes[step]);
}

Quantity& Quantity::operator+=(const Quantity& other) {
  if (is_zero()) format_ = other.format_;
  nanos_ += other.nanos_;
  return *this;
}

Quantity& Quantity::operator-=(const Quantity& other) { return *this += Quantity(-other.nanos_, other.format_); }

}  // namespace kube
