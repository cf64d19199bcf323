#include "base/text.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <boost/locale/utf.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

namespace base {

std::string to_base64(std::string_view bytes) { return absl::Base64Escape({bytes.data(), bytes.size()}); }

std::string to_base64_url(std::string_view bytes) { return absl::WebSafeBase64Escape({bytes.data(), bytes.size()}); }

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) return std::nullopt;
  // Unlike Kubernetes, Abseil does without padding, or takes dots for it.
  if (static_cast<std::size_t>(std::ranges::count(text, '=')) != (3 - bytes.size() % 3) % 3) return std::nullopt;
  return bytes;
}

std::string url_escape(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

std::string lower(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }

std::string trimmed(std::string_view text) {
  return std::string(absl::StripAsciiWhitespace({text.data(), text.size()}));
}

std::string_view take_front(std::string_view& text, std::size_t size) {
  const auto front = text.substr(0, size);
  text.remove_prefix(front.size());
  return front;
}

std::string_view take_until(std::string_view& text, char separator) {
  const auto taken = take_front(text, text.find(separator));
  take_front(text, 1);
  return taken;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    auto piece = trimmed(take_until(text, separator));
    if (!piece.empty()) pieces.push_back(std::move(piece));
  }
  return pieces;
}

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string shown;
  for (const auto* next = text.begin(); next != text.end();) {
    const auto* start = next;
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    if (point == utf::illegal || point == utf::incomplete) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      next = start + 1;
    } else if (point == '\n') {
      shown += "\\n";
    } else if (point < 0x20 || (point >= 0x7f && point < 0xa0)) {
      shown += fmt::format("\\x{:02x}", point);
    } else {
      shown.append(start, next);
    }
  }
  return shown;
}

std::string shortened(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  if (limit < 3) return std::string(limit, '.');
  std::size_t end = limit - 3;
  while (end > 0 && boost::locale::utf::utf_traits<char>::is_trail(text[end])) --end;
  return std::string(text.substr(0, end)) + "...";
}

std::string random_uuid() { return boost::uuids::to_string(boost::uuids::random_generator()()); }

}  // namespace base
