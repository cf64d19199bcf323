#include "interpret/customization.hpp"

#include <algorithm>

#include "base/json_patch.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "interpret/lua/script.hpp"
#include "kube/object.hpp"

namespace interpret {
namespace {

using base::Json;

// Scripts that only the hub runs. A file that serves both may hold them.
constexpr auto kHubOperations = std::to_array<std::string_view>(
    {"componentResource", "dependencyInterpretation", "replicaResource", "replicaRevision", "statusAggregation"});

// An object in a file.
struct Written {
  std::string_view file;
  const base::YamlDocument& document;
  const Json& object;
  std::string place;

  [[noreturn]] void refuse(std::string_view pointer, std::string_view cause) const {
    base::fail("{}:{}: {}", file, document.line_of(place + std::string(pointer)), base::printable(cause));
  }
};

void check_scripts(const Written& written) {
  const auto& scripts = base::fields(written.object, {"spec", "customizations"});
  if (scripts.empty()) written.refuse("/spec/customizations", "spec.customizations must be a map with a script in it");
  for (const auto& each : scripts) {
    const std::string_view key = each.key();
    if (std::ranges::count(kHubOperations, key) > 0) continue;
    const std::string pointer = "/spec/customizations" + base::pointer_step(key);
    if (std::ranges::none_of(kOperations, [&](Operation known) { return key == names_of(known).customization; })) {
      written.refuse(pointer, fmt::format("{} is not retention, statusReflection or healthInterpretation", key));
    }
    const auto script = base::text(each.value(), {"luaScript"});
    if (script.empty()) written.refuse(pointer, fmt::format("{} has no luaScript", key));
    try {
      lua::check_syntax(script);
    } catch (const base::Error& error) {
      written.refuse(pointer + "/luaScript", fmt::format("in the {} script, {}", key, error.what()));
    }
  }
}

void add_customization(const Written& written, Json& specs) {
  const Json& object = written.object;
  if (kube::kind_of(object) != "ResourceInterpreterCustomization" ||
      kube::api_version_of(object) != kConfigApiVersion) {
    written.refuse("/kind", fmt::format("expected a ResourceInterpreterCustomization of {}", kConfigApiVersion));
  }
  const auto name = kube::name_of(object);
  if (name.empty()) written.refuse("/metadata/name", "metadata.name is missing");
  if (base::find(specs, {name}) != nullptr) written.refuse("/metadata/name", fmt::format("{} is defined twice", name));
  for (const std::string_view key : {"apiVersion", "kind"}) {
    if (!base::text(object, {"spec", "target", key}).empty()) continue;
    written.refuse("/spec/target", fmt::format("spec.target.{} is missing", key));
  }
  check_scripts(written);
  base::ensure(specs, {name}) = customization_spec(object);
}

}  // namespace

Json customization_spec(const Json& customization) {
  Json spec;
  for (const Operation operation : kOperations) {
    const char* key = names_of(operation).customization;
    const auto script = base::text(customization, {"spec", "customizations", key, "luaScript"});
    if (!script.empty()) base::ensure(spec, {"customizations", key, "luaScript"}) = script;
  }
  if (!spec.is_null()) base::ensure(spec, {"target"}) = base::at(customization, {"spec", "target"});
  return spec;
}

bool read_customizations(std::string_view text, std::string_view file, Json& specs) {
  const auto documents = base::parse_yaml(text, file);
  for (const auto& document : documents) {
    if (!kube::kind_of(document.value).ends_with("List")) {
      add_customization({.file = file, .document = document, .object = document.value}, specs);
      continue;
    }
    const auto& items = base::items(document.value, {"items"});
    for (std::size_t i = 0; i < items.size(); ++i) {
      add_customization({.file = file, .document = document, .object = items[i], .place = fmt::format("/items/{}", i)},
                        specs);
    }
  }
  return !documents.empty();
}

}  // namespace interpret
