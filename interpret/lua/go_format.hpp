#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Karmada's Lua is written in Go, and hands its values to Go's fmt.Sprintf.
namespace interpret::lua {

struct FormatArgument {
  enum class Type : std::uint8_t { nil, boolean, number, string, other };
  Type type = Type::nil;
  // What tostring() gives.
  std::string text;
  double number = 0;
  // A string that reads as a number.
  bool numeric = false;
};

// What tostring() gives: all digits of a whole number, and else the fewest that read back.
std::string number_as_text(double number);

// A verb that does not suit its value is no error: it leaves Go's mark in the text. Throws base::Error past 16 MiB.
std::string go_format(std::string_view format, std::span<const FormatArgument> arguments);

}  // namespace interpret::lua
