// Library functions as gopher-lua 1.1.1 has them. docs/reference/interpreters.md lists what still differs.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include <boost/locale/encoding_utf.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "interpret/lua/libraries.hpp"

namespace interpret::lua {
namespace {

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

std::string format_number(const Directive& directive, double number) {
  if (directive.is("bcdioxX")) return format_integer(directive, truncated(number));
  if (directive.is("eEfFgG")) return format_real(directive, number);
  Directive plain = directive;
  plain.verb = 'v';
  const bool whole = is_whole(number);
  const auto shown = whole ? format_integer(plain, truncated(number)) : format_real(plain, number);
  return directive.verb == 'v' ? shown : mismatch(directive, whole ? "int64" : "float64", shown);
}

std::string format_argument(const Directive& directive, lua_State* state, int index) {
  const int type = lua_type(state, index);
  if (type == LUA_TNUMBER && !directive.is("sq")) return format_number(directive, lua_tonumber(state, index));
  const std::string text = as_text(state, index);
  if (directive.is("svqxX") || type == LUA_TTABLE || type == LUA_TFUNCTION) return format_text(directive, text);
  if (type == LUA_TNIL) return "&{}";
  if (type == LUA_TBOOLEAN)
    return directive.verb == 't' ? padded(directive, text) : mismatch(directive, "lua.LBool", padded(directive, text));
  if (!directive.is("di")) return mismatch(directive, "string", format_text(directive, text));
  return lua_isnumber(state, index) != 0 ? format_text(directive, text) : format_integer(directive, 0);
}

// All digits of a whole number, and else the fewest that read back.
std::string number_as_text(double number) {
  return is_whole(number) ? std::to_string(truncated(number)) : format_real({.verb = 'v'}, number);
}

// These are built outside Lua's memory, and many arguments may be one long string.
void require_room(std::size_t bytes) {
  if (bytes > base::kMaxObjectBytes) base::fail("the text is larger than the limit of 16 MiB");
}

// As Go's fmt.Sprintf, to which Karmada's Lua hands its values. A verb that does not suit its value is no error.
int string_format(lua_State* state) {
  std::string_view format = string_argument(state, 1);
  std::string out;
  for (int next = 2; format.find('%') != std::string_view::npos; require_room(out.size())) {
    out += base::take_until(format, '%');
    const Directive directive = take_directive(format);
    if (directive.verb == '%') {
      out += '%';
    } else if (directive.verb == 0) {
      out += "%!(NOVERB)";
    } else if (next > lua_gettop(state)) {
      out += fmt::format("%!{}(MISSING)", directive.verb);
    } else {
      out += format_argument(directive, state, next++);
    }
  }
  push_string(state, out.append(format));
  return 1;
}

int string_char(lua_State* state) {
  std::string bytes;
  for (int index = 1; index <= lua_gettop(state); ++index) bytes += static_cast<char>(luaL_checkinteger(state, index));
  push_string(state, bytes);
  return 1;
}

// A range is cut to the list, and a number keeps all its digits.
int table_concat(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  const auto separator = lua_isnoneornil(state, 2) ? std::string_view() : string_argument(state, 2);
  const auto length = static_cast<lua_Integer>(lua_objlen(state, 1));
  const lua_Integer asked = luaL_optinteger(state, 3, 1);
  const lua_Integer first = std::max<lua_Integer>(std::min(asked, length), 1);
  const bool empty = lua_gettop(state) == 3 && asked != first;
  const lua_Integer last = empty ? 0 : std::min(luaL_optinteger(state, 4, length), length);
  std::string joined;
  for (lua_Integer at = first; at <= last; ++at) {
    Limits::of(state).enforce(state);
    lua_rawgeti(state, 1, static_cast<int>(at));
    if (lua_isstring(state, -1) == 0) {
      base::fail("invalid value ({}) at index {} in table for concat", luaL_typename(state, -1), at);
    }
    require_room(joined.append(as_text(state, -1)).append(at < last ? separator : "").size());
    lua_pop(state, 1);
  }
  push_string(state, joined);
  return 1;
}

// Like %, where Lua's own is fmod.
int math_mod(lua_State* state) {
  const double divisor = luaL_checknumber(state, 2);
  const double rest = std::fmod(luaL_checknumber(state, 1), divisor);
  lua_pushnumber(state, rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest);
  return 1;
}

template <class Number, class... Radix>
std::optional<double> number_filling(std::string_view text, Radix... radix) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return base::parse_as<Number>(text, radix...);
}

// Only text with a point is read as a real number, so "1e3", "inf" and "nan" are none.
std::optional<double> number_in(std::string_view text, std::optional<lua_Integer> base) {
  text.remove_prefix(std::min(text.find_first_not_of(" \n\t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \n\t") + 1);
  if (text.find('.') != std::string_view::npos) return number_filling<double>(text);
  if (!base && (text.starts_with("0x") || text.starts_with("0X")))
    return number_filling<std::int64_t>(text.substr(2), 16);
  const lua_Integer radix = base.value_or(10);
  return radix < 2 || radix > 36 ? std::nullopt : number_filling<std::int64_t>(text, static_cast<int>(radix));
}

int base_tonumber(lua_State* state) {
  luaL_checkany(state, 1);
  const auto base = lua_isnoneornil(state, 2) ? std::nullopt : std::optional(luaL_checkinteger(state, 2));
  std::optional<double> number;
  if (lua_type(state, 1) == LUA_TNUMBER) number = lua_tonumber(state, 1);
  if (lua_type(state, 1) == LUA_TSTRING) number = number_in(string_argument(state, 1), base);
  number ? lua_pushnumber(state, *number) : lua_pushnil(state);
  return 1;
}

}  // namespace

std::string as_text(lua_State* state, int index) {
  switch (lua_type(state, index)) {
    case LUA_TNUMBER:
      return number_as_text(lua_tonumber(state, index));
    case LUA_TSTRING:
      return std::string(string_argument(state, index));
    case LUA_TBOOLEAN:
      return lua_toboolean(state, index) != 0 ? "true" : "false";
    case LUA_TNIL:
      return "nil";
    default:
      return fmt::format("{}: {}", luaL_typename(state, index), lua_topointer(state, index));
  }
}

void match_gopher_lua(lua_State* state) {
  lua_register(state, "tonumber", guarded<base_tonumber>);
  lua_getglobal(state, "string");
  set_functions(state, {{"format", guarded<string_format>}, {"char", guarded<string_char>}});
  lua_getglobal(state, "table");
  set_functions(state, {{"concat", guarded<table_concat>}});
  lua_getglobal(state, "math");
  set_functions(state, {{"mod", math_mod}});
  lua_pushnumber(state, std::numeric_limits<double>::max());
  lua_setfield(state, -2, "huge");
  lua_pop(state, 3);
}

}  // namespace interpret::lua
