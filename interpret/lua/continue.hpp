#pragma once

#include <string>
#include <string_view>

namespace interpret::lua {

// Karmada's Lua has `goto`, and Lua 5.1 does not. A goto to a label at the very end of the innermost `for` or `while`
// body, which is how Lua spells "continue", has an exact equal in 5.1 and is rewritten to it. Lines keep their
// numbers. Throws base::Error for any other goto.
std::string without_goto(std::string_view script);

// Karmada's Lua allows a semicolon that ends no statement, and Lua 5.1 does not. Each becomes a space.
std::string without_empty_statements(std::string_view script);

}  // namespace interpret::lua
