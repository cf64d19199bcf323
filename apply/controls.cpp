#include "apply/controls.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/object.hpp"
#include "work/annotations.hpp"
#include "work/keys.hpp"

namespace apply {
namespace {

constexpr std::array<std::string_view, 4> kStrategyNames{"Replace", "ServerSideApply", "CreateOnly", "ReadOnly"};
constexpr std::array<std::string_view, 2> kTruthNames{"false", "true"};

// The index of the annotation's value among `names`; 0 if it is absent.
template <std::size_t N>
std::size_t choice(const base::Json& manifest, std::string_view key, const std::array<std::string_view, N>& names) {
  const base::Json* value = base::find(manifest, {"metadata", "annotations", key});
  if (value == nullptr) return 0;
  const auto* found = std::ranges::find(names, base::text(*value));
  if (found == names.end()) {
    base::fail(R"(annotation {} is {}, but must be one of "{}")", key, base::shortened(base::to_json(*value), 100),
               fmt::join(names, R"(", ")"));
  }
  return static_cast<std::size_t>(found - names.begin());
}

KeepPolicy keep_policy_of(const base::Json& manifest) {
  if (base::find(manifest, {"metadata", "annotations", work::kKeep}) != nullptr)
    return choice(manifest, work::kKeep, kTruthNames) == 1 ? KeepPolicy::always : KeepPolicy::never;
  return work::is_kept_by_other_tools(manifest) ? KeepPolicy::always : KeepPolicy::unstated;
}

bool decides_ownership(const base::Pointer& field) {
  if (field.empty() || field[0] == "apiVersion" || field[0] == "kind") return true;
  if (field[0] != "metadata") return false;
  if (field.size() != 3 || (field[1] != "labels" && field[1] != "annotations")) return true;
  return field[2].find("karmada.io/") != std::string::npos || field[2].starts_with("worksync.io/");
}

std::vector<base::Pointer> ignored_fields(const base::Json& manifest) {
  std::vector<base::Pointer> fields;
  for (const auto& written : base::split(kube::annotation(manifest, work::kIgnoreFields), ',')) {
    auto field = base::parse_pointer(written);
    if (!field)
      base::fail(R"(annotation {}: "{}" is not a JSON pointer such as /spec/replicas)", work::kIgnoreFields, written);
    if (decides_ownership(*field)) {
      base::fail(R"(annotation {}: "{}" cannot be ignored: it says what the object is or who owns it)",
                 work::kIgnoreFields, written);
    }
    // A server never shows stringData; it is in data that the member would change it.
    if (field->front() == "stringData" && kube::kind_of(manifest) == "Secret") field->front() = "data";
    fields.push_back(std::move(*field));
  }
  return fields;
}

}  // namespace

Controls Controls::of(const base::Json& manifest) {
  Controls controls{.overwrite = kube::annotation(manifest, work::kConflictResolution) == "overwrite"};
  try {
    controls.urgent = choice(manifest, work::kUrgent, kTruthNames) == 1;
    controls.strategy = static_cast<Strategy>(choice(manifest, work::kUpdateStrategy, kStrategyNames));
    controls.keep = keep_policy_of(manifest);
    controls.recreate = choice(manifest, work::kRecreate, kTruthNames) == 1;
    controls.ignored = ignored_fields(manifest);
    controls.dependencies = work::dependencies_of(manifest);
    controls.rollback_after = work::rollback_after_of(manifest);
    work::require_known_keys(manifest);
  } catch (const base::Error& error) {
    controls.keep = KeepPolicy::always;
    controls.problem = error.what();
  }
  return controls;
}

}  // namespace apply
