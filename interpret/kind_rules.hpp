#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/json.hpp"

// The rules that are compiled in.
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

// Healthy or not. Empty if that cannot be told.
using Verdict = std::optional<bool>;
using StatusRule = std::function<base::Json(const base::Json& live)>;

// A rule left out has the default: nothing retained, the whole status, always healthy.
struct KindRules {
  std::string_view api_version;
  std::string_view kind;
  RetainedFields (*retained)(const base::Json& desired, const base::Json& live) = nullptr;
  StatusRule status;
  Verdict (*healthy)(const base::Json& live) = nullptr;
};

std::span<const KindRules> third_party_kinds();
const KindRules& built_in_rules(const base::Json& object);

inline bool has_status(const base::Json& live) { return base::at(live, {"status"}).is_object(); }
inline bool is_blank(const base::Json& value) {
  return value.is_null() || (value.is_structured() && base::items(value).empty() && base::fields(value).empty());
}

// Adds the object's generation and that of its template, from which the hub tells that a rollout has arrived.
void add_generations(base::Object& status, const base::Json& live);

}  // namespace interpret
