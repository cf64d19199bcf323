#include "interpret/lua/values.hpp"

#include <cmath>
#include <limits>

#include <boost/locale/encoding_utf.hpp>

#include "base/error.hpp"
#include "interpret/lua/limits.hpp"

namespace interpret::lua {
namespace {

using base::Json;

// Names of metatables, which scripts cannot see, that mark the tables made from {} and [].
constexpr const char* kEmptyObjectMark = "{}";
constexpr const char* kEmptyListMark = "[]";
constexpr std::size_t kBytesPerValue = 16;

std::optional<__int128> inexact_integer(const Json& value) {
  if (!value.is_number()) return std::nullopt;
  const double size = std::abs(value.to_number<double>());
  if (size < 0x1p53 || (value.is_double() && size >= 0x1p63)) return std::nullopt;
  if (value.is_uint64()) return value.get_uint64();
  return value.is_int64() ? value.get_int64() : static_cast<std::int64_t>(value.get_double());
}

}  // namespace

Values::Values(lua_State* state, std::span<const Json* const> inputs, Empties empties)
    : state_(state), empties_(empties) {
  for (const Json* input : inputs) survey(*input, 0);
  double last = -std::numeric_limits<double>::infinity();
  for (auto& [integer, stand_in] : stand_ins_) {
    last = stand_in = std::max(static_cast<double>(integer), std::nextafter(last, 0x1p65));
    originals_[stand_in] = integer;
  }
}

void Values::survey(const Json& value, Place place) {
  if (const auto integer = inexact_integer(value)) stand_ins_[*integer] = 0;
  if (!value.is_structured()) return;
  for (const auto& item : base::items(value)) survey(item, place);
  for (const auto& [key, field] : base::fields(value)) survey(field, base::hash_text(key, place));
  if (base::items(value).empty() && base::fields(value).empty()) empty_is_object_[place] |= value.is_object();
}

void Values::push(const Json& value) {
  luaL_checkstack(state_, 4, "the object is nested too deeply");
  if (value.is_structured()) {
    push_table(value);
  } else if (value.is_string()) {
    lua_pushlstring(state_, value.get_string().data(), value.get_string().size());
  } else if (value.is_number()) {
    const auto integer = inexact_integer(value);
    const auto stand_in = integer ? stand_ins_.find(*integer) : stand_ins_.end();
    lua_pushnumber(state_, stand_in != stand_ins_.end() ? stand_in->second : value.to_number<double>());
  } else if (value.is_bool()) {
    lua_pushboolean(state_, value.get_bool() ? 1 : 0);
  } else {
    lua_pushnil(state_);
  }
}

void Values::push_table(const Json& value) {
  Limits::of(state_).enforce(state_);
  const auto& items = base::items(value);
  const auto& fields = base::fields(value);
  lua_createtable(state_, static_cast<int>(items.size()), static_cast<int>(fields.size()));
  // A null item is skipped, as in Karmada, since a hole would cut the list short.
  int length = 0;
  for (const auto& item : items) {
    if (item.is_null()) continue;
    push(item);
    lua_rawseti(state_, -2, ++length);
  }
  for (const auto& [key, field] : fields) {
    Limits::of(state_).enforce(state_);
    lua_pushlstring(state_, key.data(), key.size());
    push(field);
    lua_rawset(state_, -3);
  }
  if (items.empty() && fields.empty()) {
    luaL_newmetatable(state_, value.is_object() ? kEmptyObjectMark : kEmptyListMark);
    lua_setmetatable(state_, -2);
  }
}

Json Values::read(int index) {
  lua_pushvalue(state_, index);
  auto value = read_top(0, 0);
  lua_pop(state_, 1);
  return value ? std::move(*value) : Json(base::Object());
}

// Empty for a table that is dropped.
std::optional<Json> Values::read_top(Place place, std::size_t depth) {
  spend(kBytesPerValue);
  switch (lua_type(state_, -1)) {
    case LUA_TNIL:
      return Json();
    case LUA_TBOOLEAN:
      return Json(lua_toboolean(state_, -1) != 0);
    case LUA_TNUMBER:
      return read_number(lua_tonumber(state_, -1));
    case LUA_TSTRING:
      return Json(read_string(-1));
    case LUA_TTABLE:
      return read_table(place, depth);
    default:
      base::fail("a table holds a {}", luaL_typename(state_, -1));
  }
}

std::optional<Json> Values::read_table(Place place, std::size_t depth) {
  if (depth >= base::kMaxDepth) {
    base::fail("a table holds itself, or is nested deeper than the limit of {}", base::kMaxDepth);
  }
  luaL_checkstack(state_, 4, "a table is nested too deeply");
  base::Object object;
  std::size_t names = 0;
  int numbers = 0;
  for (lua_pushnil(state_); lua_next(state_, -2) != 0; lua_pop(state_, 1)) {
    if (lua_type(state_, -2) != LUA_TSTRING) {
      ++numbers;
      continue;
    }
    ++names;
    const std::string key = read_string(-2);
    if (auto field = read_top(base::hash_text(key, place), depth + 1)) object[key] = std::move(*field);
  }
  Limits::of(state_).enforce(state_);
  if (numbers == 0) return names > 0 ? Json(std::move(object)) : read_empty_table(place);
  if (names > 0) base::fail("a table is both a list and a map");

  base::Array list;
  for (int index = 1; index <= numbers; ++index) {
    lua_rawgeti(state_, -1, index);
    if (lua_isnil(state_, -1)) base::fail("a list has a hole, or a key that is neither a string nor a position");
    if (auto item = read_top(place, depth + 1)) list.push_back(std::move(*item));
    lua_pop(state_, 1);
  }
  return Json(std::move(list));
}

std::optional<Json> Values::read_empty_table(Place place) {
  if (empties_ == Empties::dropped) return std::nullopt;
  const auto known = empty_is_object_.find(place);
  bool is_object = known != empty_is_object_.end() && known->second;
  if (lua_getmetatable(state_, -1) != 0) {
    luaL_getmetatable(state_, kEmptyObjectMark);
    is_object = lua_rawequal(state_, -1, -2) != 0;
    lua_pop(state_, 2);
  } else if (known == empty_is_object_.end()) {
    return std::nullopt;
  }
  return is_object ? Json(base::Object()) : Json(base::Array());
}

// string.sub may have cut a character in two; the stray bytes are left out.
std::string Values::read_string(int index) {
  std::size_t size = 0;
  const char* bytes = lua_tolstring(state_, index, &size);
  spend(size);
  return boost::locale::conv::utf_to_utf<char>(bytes, bytes + size);
}

Json Values::read_number(double number) const {
  if (!std::isfinite(number)) base::fail("a table holds infinity or NaN");
  if (const auto original = originals_.find(number); original != originals_.end()) {
    if (original->second > std::numeric_limits<std::int64_t>::max())
      return static_cast<std::uint64_t>(original->second);
    return static_cast<std::int64_t>(original->second);
  }
  if (number == std::trunc(number) && std::abs(number) < 0x1p63) return static_cast<std::int64_t>(number);
  return number;
}

// A table may be reached many times over, so a small one can stand for an enormous result.
void Values::spend(std::size_t bytes) {
  bytes_read_ += bytes;
  if (bytes_read_ > base::kMaxObjectBytes) base::fail("a table is larger than the limit of 16 MiB");
}

}  // namespace interpret::lua
