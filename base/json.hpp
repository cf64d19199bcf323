#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include <boost/json.hpp>

namespace base {

// Never write `Json copy{other}`: compilers disagree on whether that is a copy or a list of one.
using Json = boost::json::value;
using Object = boost::json::object;
using Array = boost::json::array;
using Path = std::initializer_list<std::string_view>;

inline constexpr std::size_t kMaxDepth = 256;
inline constexpr std::size_t kMaxObjectBytes = std::size_t{16} << 20;

// Throws Error, whose message never quotes the text.
Json parse_json(std::string_view text, boost::json::storage_ptr storage = {});

// Null if the text is not JSON.
Json parse_json_or_null(std::string_view text);

// The length of the JSON value that `text` begins with, or 0 if it begins with none. Nothing is built, and what is
// nested too deeply counts as valid to the end of the text.
std::size_t json_prefix(std::string_view text);

// Like parse_json(), but what lies well past the limit on nesting becomes null, so that one such object does not make a
// whole list unreadable. The result is still too_deep().
Json parse_json_clipped(std::string_view text, const boost::json::storage_ptr& storage = {});
// Lends the value to `use`. Most objects fit the buffer, and then cost no allocation.
template <class Use>
void with_parsed(std::string_view text, const Use& use) {
  std::array<unsigned char, 49152> buffer;
  boost::json::monotonic_resource arena(buffer.data(), buffer.size());
  use(parse_json_clipped(text, &arena));
}
bool too_deep(const Json& value, std::size_t limit = kMaxDepth);

// Compact JSON that Go reads back unchanged, also as YAML, which is how a server reads a server-side apply.
// Throws Error on NaN and infinity.
std::string to_json(const Json& value);
// Indented by two spaces, with a final newline.
std::string to_pretty_json(const Json& value);

// Readers for what a server or a user sent: a missing step or a wrong type gives the empty value, never an exception.
const Json* find(const Json& value, Path path);
Json* find(Json& value, Path path);
const Json& at(const Json& value, Path path);
std::string_view text(const Json& value, Path path = {});
std::int64_t integer(const Json& value, Path path = {}, std::int64_t otherwise = 0);
bool flag(const Json& value, Path path = {});
const Array& items(const Json& value, Path path = {});
const Object& fields(const Json& value, Path path = {});

// Whether there is a list at `path` with this string in it.
bool lists(const Json& value, Path path, std::string_view word);

// The place at `path`, after making each step an object if it is not one. It moves no value unless it adds a key.
Json& ensure(Json& value, Path path);
// Keeps the order of the other keys. Says whether there was something to remove.
bool erase(Json& value, Path path);

// At every depth, by bytes.
Json with_sorted_keys(const Json& value);

// Not cryptographic. Stored on disk, so the results must stay the same in every version.
std::uint64_t hash_text(std::string_view bytes, std::uint64_t seed = 0);
// Equal for values that differ only in the order of keys.
std::uint64_t hash_json(const Json& value);

}  // namespace base
