#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "base/json.hpp"
#include "interpret/retained.hpp"

// The rules that are compiled in.
namespace interpret {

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
