#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "base/text.hpp"
#include "base/yaml.hpp"
#include "base/yaml_scalar.hpp"

namespace base {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

bool needs_escape(char32_t point) {
  if (point < 0xa0) return point < 0x20 || point >= 0x7f;
  return point == 0x2028 || point == 0x2029 || point == 0xfeff || point > 0xfffd;
}

// Other YAML readers take 12:30 for a number and 2024-01-31 for a date.
bool resembles_time(std::string_view word) {
  const auto digits = word.find_first_not_of(kDecimalDigits);
  if (digits == 0 || digits == std::string_view::npos) return false;
  if (word[digits] == '-') {
    return digits == 4 && std::ranges::count(word, '-') >= 2 &&
           word.find_first_not_of("0123456789-+:.TZ ") == std::string_view::npos;
  }
  for (word.remove_prefix(digits); word.starts_with(':');) {
    const auto part = word.substr(1, word.find_first_not_of(kDecimalDigits, 1) - 1);
    if (part.empty() || part.size() > 2 || (part.size() == 2 && part[0] > '5')) return false;
    word.remove_prefix(part.size() + 1);
  }
  return word.empty();
}

bool resembles_syntax(std::string_view word) {
  const bool lone_first = word.size() == 1 || word[1] == ' ';
  return word.find_first_of(" #,[]{}&*!|>'\"%@`") == 0 || (lone_first && word.find_first_of("-?:") == 0) ||
         word.starts_with("---") || word.starts_with("...") || word.ends_with(' ') || word.ends_with(':') ||
         word.find(": ") != std::string_view::npos || word.find(" #") != std::string_view::npos;
}

// kubectl's order: numbers by their value, and letters after everything else.
std::vector<int> sort_key(std::string_view key) {
  std::vector<int> ranks;
  while (!key.empty()) {
    const auto digits = std::min(key.find_first_not_of(kDecimalDigits), key.size());
    const auto byte = static_cast<unsigned char>(key[0]);
    if (digits == 0) {
      ranks.push_back(std::isalpha(byte) != 0 || byte >= 0x80 ? 512 + byte : byte);
    } else {
      const auto zeros = std::min(key.find_first_not_of('0'), digits);
      ranks.insert(ranks.end(), {256, static_cast<int>(digits - zeros)});
      ranks.insert(ranks.end(), key.begin() + zeros, key.begin() + digits);
      ranks.push_back(static_cast<int>(zeros));
    }
    key.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return ranks;
}

class YamlPrinter {
 public:
  std::string print(const Json& value) && {
    block(value, 0);
    return std::move(out_);
  }

 private:
  static constexpr std::size_t kWidth = 80;
  static constexpr std::size_t kLongestInlineKey = 128;

  // Starts where the cursor is, and ends its last line.
  void block(const Json& value, std::size_t indent) {
    if (!fields(value).empty()) return map(value.get_object(), indent);
    if (items(value).empty()) return leaf(value, std::max<std::size_t>(indent, 2));
    for (const auto& item : value.get_array()) {
      pad(indent);
      out_ += "- ";
      block(item, indent + 2);
    }
  }

  void map(const Object& object, std::size_t indent) {
    std::map<std::vector<int>, const boost::json::key_value_pair*> sorted;
    for (const auto& field : object) sorted.emplace(sort_key(field.key()), &field);
    for (const auto& [rank, field] : sorted) {
      pad(indent);
      const std::string key = field->key() == "<<" ? "\"<<\"" : one_line(field->key());
      if (key.size() > kLongestInlineKey) {
        out_ += "? " + key + "\n";
        pad(indent);
        out_ += ": ";
        block(field->value(), indent + 2);
        continue;
      }
      const bool is_list = !items(field->value()).empty();
      out_ += key + (is_list || !fields(field->value()).empty() ? ":\n" : ": ");
      block(field->value(), is_list ? indent : indent + 2);
    }
  }

  void leaf(const Json& value, std::size_t indent) {
    if (value.is_string() && suits_literal(text(value))) return literal(text(value), indent);
    const std::string word = value.is_string() ? one_line(text(value)) : to_json(value);
    if (word.starts_with('"')) {
      out_ += word;
    } else {
      folded(word, indent);
    }
    out_ += '\n';
  }

  static bool suits_literal(std::string_view lines) {
    if (lines.find('\n') == std::string_view::npos || lines.find_first_of(" \n") == 0) return false;
    if (lines.ends_with(' ') || lines.find(" \n") != std::string_view::npos) return false;
    return std::ranges::none_of(points_of(lines), [](char32_t point) { return point != '\n' && needs_escape(point); });
  }

  void literal(std::string_view lines, std::size_t indent) {
    out_ += '|';
    if (lines.ends_with("\n\n")) out_ += '+';
    out_ += lines.ends_with('\n') ? "\n" : "-\n";
    while (!lines.empty()) {
      const auto line = take_until(lines, '\n');
      if (!line.empty()) pad(indent);
      out_.append(line).append(1, '\n');
    }
  }

  // A reader joins the lines again with one space.
  void folded(std::string_view word, std::size_t indent) {
    std::size_t column = out_.size() - (out_.rfind('\n') + 1);
    for (std::size_t i = 0; i < word.size(); ++i) {
      if (column > kWidth && word[i] == ' ' && i > 1 && i + 2 < word.size() + (word[0] == '\'' ? 0 : 1) &&
          word[i - 1] != ' ' && word[i + 1] != ' ') {
        out_.append(1, '\n').append(indent, ' ');
        column = indent;
      } else {
        out_ += word[i];
        if (!boost::locale::utf::utf_traits<char>::is_trail(word[i])) ++column;
      }
    }
  }

  static std::string one_line(std::string_view word) {
    const auto points = points_of(word);
    if (!typed_scalar(word).is_string() || resembles_time(word) || std::ranges::any_of(points, needs_escape)) {
      return double_quoted(points);
    }
    if (!resembles_syntax(word)) return std::string(word);
    return "'" + boost::replace_all_copy(std::string(word), "'", "''") + "'";
  }

  static std::string double_quoted(const std::u32string& points) {
    std::string quoted = "\"";
    for (const std::uint32_t point : points) {
      if (const auto known = std::u32string_view(U"\"\\\n\r\t").find(point); known != std::u32string_view::npos) {
        quoted.append(1, '\\').append(1, "\"\\nrt"[known]);
      } else if (needs_escape(point)) {
        quoted += point > 0xffff ? fmt::format("\\U{:08X}", point) : fmt::format("\\u{:04X}", point);
      } else {
        boost::locale::utf::utf_traits<char>::encode(point, std::back_inserter(quoted));
      }
    }
    return quoted + '"';
  }

  static std::u32string points_of(std::string_view word) {
    return boost::locale::conv::utf_to_utf<char32_t>(word.begin(), word.end());
  }

  void pad(std::size_t indent) {
    if (out_.ends_with('\n')) out_.append(indent, ' ');
  }

  std::string out_;
};

}  // namespace

std::string to_yaml(const Json& value) { return YamlPrinter().print(value); }

}  // namespace base
