#include "cli/terminal.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace cli {
namespace {

std::string painted(std::string_view text, Colour colour) {
  static const bool wanted = isatty(STDOUT_FILENO) == 1 && base::environment("NO_COLOR").empty();
  if (!wanted || colour == Colour::plain) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

}  // namespace

void print_line(std::string_view text, Colour colour) { fmt::print("{}\n", painted(base::printable(text), colour)); }

void print_diff_line(std::string_view line) {
  Colour colour = line.starts_with('@') ? Colour::cyan : Colour::plain;
  if (line.starts_with('-')) colour = Colour::red;
  if (line.starts_with('+')) colour = Colour::green;
  print_line(line, colour);
}

void print_rows(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], base::printable(row[i].text).size());
  }
  for (const Row& row : rows) {
    std::string line;
    std::size_t gap = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string text = base::printable(row[i].text);
      if (!text.empty()) line += std::string(std::exchange(gap, 0), ' ') + painted(text, row[i].colour);
      gap += widths[i] - text.size() + 2;
    }
    fmt::print("{}\n", line);
  }
}

}  // namespace cli
