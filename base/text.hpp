#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace base {

std::string to_base64(std::string_view bytes);
// Empty if the text is not base64. White space is skipped.
std::optional<std::string> from_base64(std::string_view text);

// Safe as one segment of a URL's path or as one value of its query.
std::string url_escape(std::string_view text);

// The trimmed, non-empty pieces.
std::vector<std::string> split(std::string_view text, char separator);

// For one line of a log or a terminal: control characters and invalid UTF-8 are written as escapes.
std::string printable(std::string_view text);
// At most `limit` bytes, cut between characters and marked with "...".
std::string shortened(std::string_view text, std::size_t limit);

std::string random_uuid();

}  // namespace base
