#include "interpret/kind_rules.hpp"

#include "base/text.hpp"
#include "kube/object.hpp"

namespace interpret {

using base::Json;

const KindRules& built_in_rules(const Json& object) {
  static const KindRules defaults;
  const std::pair type(kube::kind_of(object), kube::api_version_of(object));
  for (const auto table : {kubernetes_kinds(), third_party_kinds()}) {
    for (const KindRules& each : table) {
      if (std::pair(each.kind, each.api_version) == type) return each;
    }
  }
  return defaults;
}

void add_generations(base::Object& status, const Json& live) {
  if (const auto generation = base::integer(live, {"metadata", "generation"})) status["generation"] = generation;
  const auto text = kube::annotation(live, "resourcetemplate.karmada.io/generation");
  if (const auto number = base::parse_as<std::int64_t>(text).value_or(0)) status["resourceTemplateGeneration"] = number;
}

}  // namespace interpret
