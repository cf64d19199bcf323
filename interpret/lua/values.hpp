#pragma once

#include <map>
#include <optional>
#include <span>
#include <unordered_map>

#include <lua.hpp>

#include "base/json.hpp"

namespace interpret::lua {

// Carries JSON into Lua and back. Lua has one kind of table and only doubles, so this remembers from the inputs what
// that would lose.
class Values {
 public:
  // Lua cannot tell {} from []. A nested empty table is dropped, or given the type that an input has in that place.
  enum class Empties : std::uint8_t { dropped, as_in_inputs };

  Values(lua_State* state, std::span<const base::Json* const> inputs, Empties empties);

  void push(const base::Json& value);
  // Throws base::Error for what JSON cannot hold, and past the limits on size and nesting.
  base::Json read(int index);

 private:
  // A hash of the keys that lead to a value. Positions in lists are no part of it.
  using Place = std::uint64_t;

  void survey(const base::Json& value, Place place);
  void push_table(const base::Json& value);
  std::optional<base::Json> read_top(Place place, std::size_t depth);
  std::optional<base::Json> read_table(Place place, std::size_t depth);
  std::optional<base::Json> read_empty_table(Place place);
  std::string read_string(int index);
  [[nodiscard]] base::Json read_number(double number) const;
  void spend(std::size_t bytes);

  lua_State* state_;
  Empties empties_;
  // True where an input has {}, false where it only has [].
  std::unordered_map<Place, bool> empty_is_object_;
  // Each integer past 2^53 stands in Lua as a double that is its alone, and in the same order.
  std::map<__int128, double> stand_ins_;
  std::map<double, __int128> originals_;
  std::size_t bytes_read_ = 0;
};

}  // namespace interpret::lua
