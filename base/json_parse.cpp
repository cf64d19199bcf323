// Boost.JSON's parser with handlers of our own: its conversion of a double of 16 digits or more can be off by a bit.

#include <array>
#include <charconv>

#include <boost/json/basic_parser_impl.hpp>

#include "base/error.hpp"
#include "base/json.hpp"

namespace base {
namespace {

using ParseError = boost::json::error_code;
using Piece = boost::json::string_view;

// A list or a watch event wraps an object that may itself be at the limit.
constexpr std::size_t kMaxWrappedDepth = kMaxDepth + 8;

// With no stack it only lets the parser check the text.
class JsonEvents {
 public:
  // NOLINTBEGIN(readability-identifier-naming): Boost.JSON's names
  static constexpr std::size_t max_object_size = Object::max_size();
  static constexpr std::size_t max_array_size = Array::max_size();
  static constexpr std::size_t max_key_size = boost::json::string::max_size();
  static constexpr std::size_t max_string_size = boost::json::string::max_size();
  // NOLINTEND(readability-identifier-naming)

  explicit JsonEvents(boost::json::value_stack* stack) : stack_(stack) {}

  static bool on_document_begin(ParseError&) { return true; }
  static bool on_document_end(ParseError&) { return true; }
  static bool on_object_begin(ParseError&) { return true; }
  static bool on_array_begin(ParseError&) { return true; }
  static bool on_comment_part(Piece, ParseError&) { return true; }
  static bool on_comment(Piece, ParseError&) { return true; }

  bool on_object_end(std::size_t size, ParseError&) { return push(&Stack::push_object, size); }
  bool on_array_end(std::size_t size, ParseError&) { return push(&Stack::push_array, size); }
  bool on_key_part(Piece piece, std::size_t, ParseError&) { return push(&Stack::push_chars, piece); }
  bool on_key(Piece piece, std::size_t, ParseError&) { return push(&Stack::push_key, piece); }
  bool on_string_part(Piece piece, std::size_t, ParseError&) { return push(&Stack::push_chars, piece); }
  bool on_string(Piece piece, std::size_t, ParseError&) { return push(&Stack::push_string, piece); }
  bool on_int64(std::int64_t number, Piece, ParseError&) { return push(&Stack::push_int64, number); }
  bool on_uint64(std::uint64_t number, Piece, ParseError&) { return push(&Stack::push_uint64, number); }
  bool on_bool(bool value, ParseError&) { return push(&Stack::push_bool, value); }
  bool on_null(ParseError&) { return push(&Stack::push_null); }

  // The text comes whole, so only a number that ends it arrives in parts.
  bool on_number_part(Piece piece, ParseError&) {
    digits_ += piece;
    return true;
  }
  bool on_double(double number, Piece piece, ParseError&) {
    const std::string_view digits = digits_.empty() ? std::string_view(piece) : digits_ += piece;
    // Out of range it leaves Boost's zero or infinity.
    std::from_chars(digits.begin(), digits.end(), number);
    return push(&Stack::push_double, number);
  }

 private:
  using Stack = boost::json::value_stack;

  template <class Push, class... Value>
  bool push(Push what, Value... value) {
    if (stack_ != nullptr) (stack_->*what)(value...);
    return true;
  }

  Stack* stack_;
  std::string digits_;
};

std::size_t parse_into(boost::json::value_stack* stack, std::string_view text, ParseError& error) {
  boost::json::parse_options options;
  options.max_depth = kMaxWrappedDepth;
  boost::json::basic_parser<JsonEvents> parser(options, stack);
  return parser.write_some(false, text.data(), text.size(), error);
}

std::string clipped(std::string_view text) {
  std::string kept;
  std::size_t depth = 0;
  bool in_string = false;
  bool escaped = false;
  for (const char byte : text) {
    if (!in_string && (byte == '{' || byte == '[') && ++depth == kMaxWrappedDepth + 1) kept += "null";
    if (depth <= kMaxWrappedDepth) kept += byte;
    if (!in_string && (byte == '}' || byte == ']') && depth > 0) --depth;
    if (byte == '"' && !escaped) in_string = !in_string;
    escaped = in_string && byte == '\\' && !escaped;
  }
  return kept;
}

}  // namespace

Json parse_json(std::string_view text, boost::json::storage_ptr storage) {
  alignas(Json) std::array<unsigned char, 4096> scratch;
  boost::json::value_stack stack({}, scratch.data(), scratch.size());
  stack.reset(std::move(storage));
  ParseError error;
  if (parse_into(&stack, text, error) < text.size() && !error) error = boost::json::error::extra_data;
  if (error == boost::json::error::too_deep) fail("JSON is nested deeper than the limit of {}", kMaxDepth);
  if (error) fail("not valid JSON: {}", error.message());
  return stack.release();
}

Json parse_json_or_null(std::string_view text) {
  try {
    return text.empty() ? Json() : parse_json(text);
  } catch (const Error&) {
    return nullptr;
  }
}

std::size_t json_prefix(std::string_view text) {
  ParseError error;
  const std::size_t length = parse_into(nullptr, text, error);
  if (error == boost::json::error::too_deep) return text.size();
  return error ? 0 : length;
}

Json parse_json_clipped(std::string_view text, const boost::json::storage_ptr& storage) {
  try {
    return parse_json(text, storage);
  } catch (const Error&) {
    return parse_json(clipped(text), storage);
  }
}

}  // namespace base
