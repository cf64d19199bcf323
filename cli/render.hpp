#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "policy/options.hpp"

// What `render` shares with `publish`.
namespace cli {

Positionals input_paths();
// A command's own options, and after them those that render_options() reads.
std::vector<Option> with_render_options(std::vector<Option> own);
// Throws config::ConfigError.
policy::RenderOptions render_options(const Arguments& arguments);
void print_warnings(const std::vector<std::string>& warnings);

}  // namespace cli
