#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace interpret {

// When a field has the member's value rather than the manifest's. For other fields see docs/explanation/ownership.md.
enum class Retention : std::uint8_t {
  // The user asked for it, so it hides the hub's value without a word.
  on_request,
  // A controller would overwrite the hub's value. The Work says that it did not land.
  always,
  // While the manifest leaves it out, even if an earlier one stated it.
  assigned,
  // While the manifest leaves it out, unless it is our own earlier write.
  unless_stated,
  // Each key or entry that the manifest does not have, unless it is our own earlier write.
  other_entries,
  // Somebody's change in the member holds until the hub changes the field.
  until_hub_changes,
};

struct RetainedField {
  // A JSON pointer.
  std::string_view field;
  Retention retention;
};

using RetainedFields = std::vector<RetainedField>;

}  // namespace interpret
