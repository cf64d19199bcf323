#pragma once

#include "cli/commands.hpp"
#include "hub/publish_preview.hpp"
#include "inspect/fleet_changes.hpp"

// `publish --dry-run --diff`
namespace cli {

// With --diff it fills `changes`, and without it is empty. Throws config::ConfigError.
hub::PublishPreview preview_given(const Arguments& arguments, inspect::FleetChanges& changes);

// `summary` is the line that ends a publish.
void print_changes(const Arguments& arguments, const inspect::FleetChanges& changes, std::string_view summary);

}  // namespace cli
