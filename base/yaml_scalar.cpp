#include "base/yaml_scalar.hpp"

#include <cmath>
#include <limits>

#include "base/text.hpp"

namespace base {
namespace {

bool is_spelled(std::string_view plain, std::initializer_list<std::string_view> spellings) {
  return std::ranges::find(spellings, plain) != spellings.end();
}

std::optional<Json> whole_number(std::string_view digits, bool negative) {
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const int letter = std::tolower(static_cast<unsigned char>(digits[1]));
    base = 8;
    if (letter == 'x') base = 16;
    if (letter == 'b') base = 2;
    if (base != 8 || letter == 'o') digits.remove_prefix(2);
  }
  const auto size = parse_as<std::uint64_t>(digits, base);
  constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
  if (!size || (negative && *size > kSignBit)) return std::nullopt;
  if (!negative && *size >= kSignBit) return Json(*size);
  return Json(static_cast<std::int64_t>(negative ? 0 - *size : *size));
}

std::optional<Json> real_number(std::string_view digits, bool negative) {
  const auto size = parse_as<double>(digits);
  if (!size) return std::nullopt;
  const double number = negative ? -*size : *size;
  if (std::abs(number) < 9e18 && number == std::trunc(number)) return Json(static_cast<std::int64_t>(number));
  return Json(number);
}

std::optional<Json> any_number(std::string_view plain) {
  if (plain.find_first_of("+-.0123456789") != 0) return std::nullopt;
  const bool negative = plain[0] == '-';
  if (negative || plain[0] == '+') plain.remove_prefix(1);
  if (is_spelled(plain, {".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN"})) {
    return Json(std::numeric_limits<double>::infinity());
  }
  std::string digits(plain);
  std::erase(digits, '_');
  if (digits.find_first_of(".0123456789") != 0) return std::nullopt;
  auto whole = whole_number(digits, negative);
  return whole ? whole : real_number(digits, negative);
}

}  // namespace

Json typed_scalar(std::string_view plain) {
  if (plain.size() <= 5) {
    if (is_spelled(plain, {"", "~", "null", "Null", "NULL"})) return nullptr;
    if (is_spelled(plain, {"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"})) return true;
    if (is_spelled(plain, {"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"})) return false;
  }
  auto number = any_number(plain);
  return number ? std::move(*number) : Json(plain);
}

}  // namespace base
