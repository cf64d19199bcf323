#include "base/json.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include <boost/endian/conversion.hpp>
#include <boost/locale/utf.hpp>

#include "base/error.hpp"

namespace base {
namespace {

// YAML refuses these, or takes them for line breaks and folds them.
bool is_special_in_yaml(std::uint32_t point) {
  return point < 0xa0 || point == 0x2028 || point == 0x2029 || point == 0xfeff || point == 0xfffe || point == 0xffff;
}

// Boost.JSON's own serializer prints 3.0 as 3E0, which Go refuses for an integer field.
class Printer {
 public:
  explicit Printer(bool indented) : indented_(indented) { out_.reserve(1024); }

  std::string print(const Json& value) && {
    any(value, 0);
    if (indented_) out_ += '\n';
    return std::move(out_);
  }

 private:
  void any(const Json& value, std::size_t depth) {
    switch (value.kind()) {
      case boost::json::kind::null:
        out_ += "null";
        return;
      case boost::json::kind::bool_:
        out_ += value.get_bool() ? "true" : "false";
        return;
      case boost::json::kind::int64:
        return number(value.get_int64());
      case boost::json::kind::uint64:
        return number(value.get_uint64());
      case boost::json::kind::double_:
        return fraction(value.get_double());
      case boost::json::kind::string:
        return quoted(value.get_string());
      case boost::json::kind::array:
        return sequence('[', ']', value.get_array(), depth, [&](const Json& item) { any(item, depth + 1); });
      case boost::json::kind::object:
        return sequence('{', '}', value.get_object(), depth, [&](const boost::json::key_value_pair& field) {
          quoted(field.key());
          out_ += indented_ ? ": " : ":";
          any(field.value(), depth + 1);
        });
    }
  }

  template <class Range, class Each>
  void sequence(char open, char close, const Range& range, std::size_t depth, Each each) {
    out_ += open;
    for (const auto& element : range) {
      if (&element != range.begin()) out_ += ',';
      new_line(depth + 1);
      each(element);
    }
    if (!range.empty()) new_line(depth);
    out_ += close;
  }

  void new_line(std::size_t depth) {
    if (indented_) out_.append(1, '\n').append(2 * depth, ' ');
  }

  template <class Number>
  void number(Number value) {
    std::array<char, 32> digits{};
    out_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  }

  void fraction(double value) {
    if (!std::isfinite(value)) fail("a number is too large for JSON, or is not a number");
    if (std::abs(value) < 9e18 && value == std::trunc(value)) return number(static_cast<std::int64_t>(value));
    number(value);
  }

  void quoted(std::string_view text) {
    out_ += '"';
    std::size_t plain_from = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const auto byte = static_cast<unsigned char>(text[i]);
      if (byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\') continue;
      const auto* end = text.begin() + i;
      const auto point = boost::locale::utf::utf_traits<char>::decode(end, text.end());
      if (byte >= 0x7f && !is_special_in_yaml(point)) continue;
      out_ += text.substr(plain_from, i - plain_from);
      plain_from = static_cast<std::size_t>(end - text.begin());
      if (byte == '\n') {
        out_ += "\\n";
      } else if (byte == '"' || byte == '\\') {
        out_.append(1, '\\').append(1, text[i]);
      } else {
        out_ += fmt::format("\\u{:04x}", point);
      }
    }
    out_.append(text.substr(plain_from)).append(1, '"');
  }

  bool indented_;
  std::string out_;
};

std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  state = (state ^ word) * 0x9e3779b97f4a7c15U + 0x2545f4914f6cdd1dU;
  state = (state ^ (state >> 32)) * 0xd6e8feb86659fd93U;
  return state ^ (state >> 29);
}

const Json kNull;
const Array kNoItems;
const Object kNoFields;

}  // namespace

bool too_deep(const Json& value, std::size_t limit) {
  if (!value.is_structured()) return false;
  return limit == 0 || std::ranges::any_of(items(value), [&](const Json& item) { return too_deep(item, limit - 1); }) ||
         std::ranges::any_of(fields(value), [&](const auto& field) { return too_deep(field.value(), limit - 1); });
}

std::string to_json(const Json& value) { return Printer(false).print(value); }

std::string to_pretty_json(const Json& value) { return Printer(true).print(value); }

const Json* find(const Json& value, Path path) {
  const Json* here = &value;
  for (const auto key : path) {
    here = here->is_object() ? here->get_object().if_contains(key) : nullptr;
    if (here == nullptr) break;
  }
  return here;
}

Json* find(Json& value, Path path) { return const_cast<Json*>(find(std::as_const(value), path)); }

const Json& at(const Json& value, Path path) {
  const Json* found = find(value, path);
  return found != nullptr ? *found : kNull;
}

std::string_view text(const Json& value, Path path) {
  const Json& found = at(value, path);
  return found.is_string() ? std::string_view(found.get_string()) : std::string_view("");
}

std::int64_t integer(const Json& value, Path path, std::int64_t otherwise) {
  const Json& found = at(value, path);
  if (found.is_int64()) return found.get_int64();
  if (found.is_uint64()) return static_cast<std::int64_t>(found.get_uint64());
  if (found.is_double() && std::abs(found.get_double()) < 9e18) return static_cast<std::int64_t>(found.get_double());
  return otherwise;
}

bool flag(const Json& value, Path path) {
  const Json& found = at(value, path);
  return found.is_bool() && found.get_bool();
}

const Array& items(const Json& value, Path path) {
  const Json& found = at(value, path);
  return found.is_array() ? found.get_array() : kNoItems;
}

const Object& fields(const Json& value, Path path) {
  const Json& found = at(value, path);
  return found.is_object() ? found.get_object() : kNoFields;
}

bool lists(const Json& value, Path path, std::string_view word) {
  return std::ranges::any_of(items(value, path), [word](const Json& item) { return text(item) == word; });
}

Json& ensure(Json& value, Path path) {
  Json* here = &value;
  for (const auto key : path) {
    Object& object = here->is_object() ? here->get_object() : here->emplace_object();
    // Boost's operator[] may move every value even when the key is there.
    here = object.if_contains(key);
    if (here == nullptr) here = &object[key];
  }
  return *here;
}

bool erase(Json& value, Path path) {
  Json* here = &value;
  for (const auto& key : path) {
    if (here == nullptr || !here->is_object()) return false;
    if (&key == std::prev(path.end())) return here->get_object().stable_erase(key) > 0;
    here = here->get_object().if_contains(key);
  }
  return false;
}

std::uint64_t hash_text(std::string_view bytes, std::uint64_t seed) {
  std::uint64_t state = mix(seed, bytes.size());
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    state = mix(state, boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(bytes.data())));
  }
  std::uint64_t tail = 0;
  for (const char byte : bytes) tail = tail << 8 | static_cast<unsigned char>(byte);
  return mix(state, tail);
}

Json with_sorted_keys(const Json& value) {
  if (value.is_array()) {
    Array items(value.get_array().size());
    std::ranges::transform(value.get_array(), items.begin(), with_sorted_keys);
    return items;
  }
  if (!value.is_object()) return value;
  std::vector<const Object::value_type*> fields;
  for (const auto& field : value.get_object()) fields.push_back(&field);
  std::ranges::sort(fields, {}, [](const auto* field) { return std::string_view(field->key()); });
  Object sorted(fields.size());
  for (const auto* field : fields) sorted.emplace(field->key(), with_sorted_keys(field->value()));
  return sorted;
}

std::uint64_t hash_json(const Json& value) {
  if (value.is_string()) return hash_text(value.get_string(), 1);
  if (value.is_object()) {
    std::uint64_t sum = 0;
    for (const auto& field : value.get_object()) sum += hash_text(field.key(), hash_json(field.value()));
    return mix(2, sum);
  }
  if (value.is_array()) {
    std::uint64_t state = 3;
    for (const auto& item : value.get_array()) state = mix(mix(state, 3), hash_json(item));
    return state;
  }
  if (value.is_double() && value.get_double() != static_cast<double>(integer(value))) {
    return mix(mix(4, 0), std::bit_cast<std::uint64_t>(value.get_double()));
  }
  if (value.is_number()) return mix(mix(5, 0), static_cast<std::uint64_t>(integer(value)));
  return value.is_null() ? mix(6, 0) : mix(flag(value) ? 7 : 8, 0);
}

}  // namespace base
