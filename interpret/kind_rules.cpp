#include "interpret/kind_rules.hpp"

#include <algorithm>
#include <charconv>

#include "kube/object.hpp"

namespace interpret {

using base::Json;

const KindRules* find_kind(std::span<const KindRules> table, std::string_view api_version, std::string_view kind) {
  const auto found = std::ranges::find_if(
      table, [&](const KindRules& each) { return each.kind == kind && each.api_version == api_version; });
  return found == table.end() ? nullptr : &*found;
}

void add_generations(base::Object& status, const Json& live) {
  if (const auto generation = base::integer(live, {"metadata", "generation"})) status["generation"] = generation;
  const auto text = kube::annotation(live, "resourcetemplate.karmada.io/generation");
  std::int64_t of_template = 0;
  if (std::from_chars(text.begin(), text.end(), of_template).ptr == text.end() && of_template != 0) {
    status["resourceTemplateGeneration"] = of_template;
  }
}

}  // namespace interpret
