#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Text for people on standard output. Whatever passes through here is escaped, so it cannot steer a terminal.
namespace cli {

enum class Colour : std::uint8_t { plain = 0, bold = 1, red = 31, green = 32, yellow = 33, cyan = 36 };

struct Cell {
  std::string text;
  Colour colour = Colour::plain;
};
using Row = std::vector<Cell>;

// In colour only if standard output is a terminal and $NO_COLOR is empty.
void print_line(std::string_view text, Colour colour = Colour::plain);
// A line of a hunk, in the colour of its mark.
void print_diff_line(std::string_view line);
// In aligned columns.
void print_rows(const std::vector<Row>& rows);

}  // namespace cli
