#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace base {

std::string to_base64(std::string_view bytes);
// With the alphabet for URLs, and no padding.
std::string to_base64_url(std::string_view bytes);
// Empty if the text is not base64. White space is skipped.
std::optional<std::string> from_base64(std::string_view text);

// Safe as one segment of a URL's path or as one value of its query.
std::string url_escape(std::string_view text);

// Empty unless all of the text is one number that fits. An integer may be given its radix.
template <class Number, class... Radix>
std::optional<Number> parse_as(std::string_view text, Radix... radix) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, radix...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// For ASCII, whatever the locale.
std::string lower(std::string_view text);
std::string trimmed(std::string_view text);

// Takes up to `size` bytes off the front of `text`.
std::string_view take_front(std::string_view& text, std::size_t size);
// Takes a piece off the front of `text`, and the separator after it, which it leaves out.
std::string_view take_until(std::string_view& text, char separator);
// The trimmed, non-empty pieces.
std::vector<std::string> split(std::string_view text, char separator);

// For one line of a log or a terminal: control characters and invalid UTF-8 are written as escapes.
std::string printable(std::string_view text);
// At most `limit` bytes, cut between characters and marked with "...".
std::string shortened(std::string_view text, std::size_t limit);

std::string random_uuid();

}  // namespace base
