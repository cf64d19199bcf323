#include "interpret/lua/go_format.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include <boost/locale/encoding_utf.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace interpret::lua {
namespace {

using ArgumentType = FormatArgument::Type;

struct Directive {
  std::string_view flags;
  int width = 0;
  // Negative if there is none.
  int precision = -1;
  char verb = 0;

  [[nodiscard]] bool has(char flag) const { return flags.find(flag) != std::string_view::npos; }
  [[nodiscard]] bool is(std::string_view verbs) const { return verbs.find(verb) != std::string_view::npos; }
  [[nodiscard]] bool pads_with_zeros() const { return has('0') && !has('-'); }
  [[nodiscard]] std::string_view sign(bool negative) const {
    if (negative) return "-";
    // With %v a plus asks for the names of fields.
    if (has('+') && verb != 'v') return "+";
    return has(' ') ? " " : "";
  }
};

int take_count(std::string_view& rest) {
  constexpr int kLargestCount = 1'000'000;
  const auto digits = base::take_front(rest, rest.find_first_not_of("0123456789"));
  return digits.empty() ? 0 : std::min(base::parse_as<int>(digits).value_or(kLargestCount), kLargestCount);
}

// From after the percent sign.
Directive take_directive(std::string_view& rest) {
  Directive found{.flags = base::take_front(rest, rest.find_first_not_of("-+ #0")), .width = take_count(rest)};
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    found.precision = take_count(rest);
  }
  if (!rest.empty()) found.verb = base::take_front(rest, 1)[0];
  return found;
}

bool starts_character(char byte) { return boost::locale::utf::utf_traits<char>::is_lead(byte); }

std::string padded(const Directive& directive, std::string text, char fill) {
  const auto room = static_cast<std::size_t>(
      std::max<std::ptrdiff_t>(0, directive.width - std::ranges::count_if(text, starts_character)));
  return directive.has('-') ? text.append(room, ' ') : text.insert(0, room, fill);
}

std::string padded(const Directive& directive, std::string text) {
  return padded(directive, std::move(text), directive.pads_with_zeros() ? '0' : ' ');
}

std::string with_zeros(std::string digits, std::ptrdiff_t length) {
  return digits.insert(0, static_cast<std::size_t>(std::max<std::ptrdiff_t>(0, length - std::ssize(digits))), '0');
}

std::string go_quoted(std::string_view text) {
  constexpr std::string_view kEscaped = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view kLetters = "abfnrtv\\\"";
  std::string out = "\"";
  for (const char byte : text) {
    if (const auto at = kEscaped.find(byte); at != std::string_view::npos) {
      out.append(1, '\\').append(1, kLetters[at]);
    } else if (std::iscntrl(static_cast<unsigned char>(byte)) != 0) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    } else {
      out += byte;
    }
  }
  return out + "\"";
}

std::string format_text(const Directive& directive, std::string_view text) {
  if (directive.is("xX")) {
    std::string digits;
    for (const unsigned char byte : text.substr(0, static_cast<std::size_t>(directive.precision))) {
      digits += directive.verb == 'x' ? fmt::format("{:02x}", byte) : fmt::format("{:02X}", byte);
    }
    return padded(directive, std::move(digits));
  }
  int characters = 0;
  const auto* end = std::ranges::find_if(
      text, [&](char byte) { return starts_character(byte) && characters++ == directive.precision; });
  const std::string kept(text.begin(), end);
  return padded(directive, directive.verb == 'q' ? go_quoted(kept) : kept);
}

// As Go converts on amd64.
std::int64_t truncated(double number) {
  return std::abs(number) < 0x1p63 ? static_cast<std::int64_t>(number) : std::numeric_limits<std::int64_t>::min();
}

std::string format_integer(const Directive& directive, std::int64_t number) {
  if (directive.verb == 'c') {
    const bool valid = number >= 0 && number <= 0x10ffff && (number < 0xd800 || number > 0xdfff);
    return padded(directive, boost::locale::conv::utf_to_utf<char>(std::u32string(1, valid ? number : 0xfffd)));
  }
  if (directive.precision == 0 && number == 0) return padded(directive, "", ' ');
  const auto size = number < 0 ? 0 - static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number);
  const auto sign = directive.sign(number < 0);
  std::ptrdiff_t length = directive.precision;
  if (length < 0 && directive.pads_with_zeros()) length = directive.width - std::ssize(sign);
  const char base = directive.is("boxX") ? directive.verb : 'd';
  std::string digits = with_zeros(fmt::format(fmt::runtime(std::string("{:") + base + "}"), size), length);
  if (directive.has('#') && directive.is("bxX")) digits.insert(0, {'0', base});
  if (directive.has('#') && base == 'o' && digits[0] != '0') digits.insert(0, "0");
  return padded(directive, std::string(sign) + digits, ' ');
}

// Go's %g turns to an exponent at the same sizes whatever the number of digits.
std::string shortest(double size) {
  std::array<char, 32> digits{};
  const bool plain = size == 0 || (size >= 1e-4 && size < 1e6);
  const auto style = plain ? std::chars_format::fixed : std::chars_format::scientific;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), size, style).ptr};
}

std::string format_real(const Directive& directive, double number) {
  if (std::isnan(number)) return padded(directive, std::string(directive.sign(false)) + "NaN", ' ');
  const auto sign = directive.sign(std::signbit(number));
  if (std::isinf(number)) return padded(directive, std::string(sign.empty() ? "+" : sign) + "Inf", ' ');
  const char style = directive.verb == 'v' ? 'g' : static_cast<char>(std::tolower(directive.verb));
  std::string digits = style == 'g' && directive.precision < 0
                           ? shortest(std::abs(number))
                           : fmt::format(fmt::runtime(std::string("{:.{}") + style + "}"), std::abs(number),
                                         directive.precision < 0 ? 6 : directive.precision);
  if (directive.is("EG")) std::ranges::replace(digits, 'e', 'E');
  if (directive.pads_with_zeros()) digits = with_zeros(std::move(digits), directive.width - std::ssize(sign));
  return padded(directive, std::string(sign) + digits, ' ');
}

bool is_whole(double number) { return number == static_cast<double>(truncated(number)); }

std::string mismatch(const Directive& directive, std::string_view go_type, std::string_view shown) {
  return fmt::format("%!{}({}={})", directive.verb, go_type, shown);
}

std::string format_number(const Directive& directive, const FormatArgument& value) {
  if (directive.is("sq")) return format_text(directive, value.text);
  if (directive.is("bcdioxX")) return format_integer(directive, truncated(value.number));
  if (directive.is("eEfFgG")) return format_real(directive, value.number);
  Directive plain = directive;
  plain.verb = 'v';
  const bool whole = is_whole(value.number);
  const auto shown = whole ? format_integer(plain, truncated(value.number)) : format_real(plain, value.number);
  return directive.verb == 'v' ? shown : mismatch(directive, whole ? "int64" : "float64", shown);
}

std::string format_argument(const Directive& directive, const FormatArgument& value) {
  if (value.type == ArgumentType::number) return format_number(directive, value);
  if (directive.is("svqxX") || value.type == ArgumentType::other) return format_text(directive, value.text);
  if (value.type == ArgumentType::nil) return "&{}";
  if (value.type == ArgumentType::boolean) {
    const auto shown = padded(directive, value.text);
    return directive.verb == 't' ? shown : mismatch(directive, "lua.LBool", shown);
  }
  if (!directive.is("di")) return mismatch(directive, "string", format_text(directive, value.text));
  return value.numeric ? format_text(directive, value.text) : format_integer(directive, 0);
}

}  // namespace

std::string number_as_text(double number) {
  return is_whole(number) ? std::to_string(truncated(number)) : format_real({.verb = 'v'}, number);
}

std::string go_format(std::string_view format, std::span<const FormatArgument> arguments) {
  std::string out;
  while (format.find('%') != std::string_view::npos) {
    out += base::take_until(format, '%');
    const Directive directive = take_directive(format);
    if (directive.verb == '%') {
      out += '%';
    } else if (directive.verb == 0) {
      out += "%!(NOVERB)";
    } else if (arguments.empty()) {
      out += fmt::format("%!{}(MISSING)", directive.verb);
    } else {
      out += format_argument(directive, arguments.front());
      arguments = arguments.subspan(1);
    }
    if (out.size() > base::kMaxObjectBytes) base::fail("the text is larger than the limit of 16 MiB");
  }
  return out.append(format);
}

}  // namespace interpret::lua
