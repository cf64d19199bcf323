#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/json.hpp"
#include "interpret/retained.hpp"

// The rules that are compiled in.
namespace interpret {

// Healthy or not. Empty if that cannot be told.
using Verdict = std::optional<bool>;

// A rule left out has the default: nothing retained, the whole status, always healthy.
struct KindRules {
  std::string_view api_version;
  std::string_view kind;
  RetainedFields (*retained)(const base::Json& desired, const base::Json& live) = nullptr;
  base::Json (*status)(const base::Json& live) = nullptr;
  Verdict (*healthy)(const base::Json& live) = nullptr;
};

// Null if the kind has no rules.
const KindRules* kubernetes_rules(std::string_view api_version, std::string_view kind);
const KindRules* third_party_rules(std::string_view api_version, std::string_view kind);
const KindRules* find_kind(std::span<const KindRules> table, std::string_view api_version, std::string_view kind);

// Adds the object's generation and that of its template, from which the hub tells that a rollout has arrived.
void add_generations(base::Object& status, const base::Json& live);

}  // namespace interpret
