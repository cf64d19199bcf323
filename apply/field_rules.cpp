#include "apply/field_rules.hpp"

#include <algorithm>

#include "apply/managed_fields.hpp"
#include "work/keys.hpp"

namespace apply {
namespace {

using base::Json;
using interpret::Retention;

// A chart often sends the keys that its type demands, with nothing in them.
bool is_sent_empty(const Json& object) {
  return std::ranges::all_of(std::array{"data", "binaryData"}, [&](std::string_view map) {
    return std::ranges::all_of(base::fields(object, {map}),
                               [](const auto& field) { return base::text(field.value()).empty(); });
  });
}

// `caBundle` belongs here too, but may be at any depth, so the comparison knows it by name.
interpret::RetainedFields filled_by_controllers(const Manifest& manifest) {
  interpret::RetainedFields fields{
      {"/metadata/finalizers", Retention::other_entries},
      {"/metadata/ownerReferences", Retention::other_entries},
      {"/spec/replicas", Retention::unless_stated},
      {"/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt", Retention::unless_stated}};
  const auto is = [&](std::string_view kind) { return manifest.key.group.empty() && manifest.key.kind == kind; };
  if (is("Pod")) fields.push_back({"/spec/ephemeralContainers", Retention::assigned});
  if ((is("Secret") || is("ConfigMap")) && is_sent_empty(manifest.object)) {
    fields.push_back({"/data", Retention::other_entries});
    fields.push_back({"/binaryData", Retention::other_entries});
  }
  return fields;
}

// An atomic list has one manager for all of its entries.
void note_entries(FieldRules& rules, std::string_view field, const Json& stated) {
  if (base::items(stated).empty() && base::find(rules.last_stated, {field}) == nullptr) return;
  auto& names = base::ensure(rules.now_stated, {field}).emplace_array();
  for (const auto& entry : base::items(stated)) names.push_back(base::at(entry, {"name"}));
}

bool is_changed_locally(const Json& live, const base::Pointer& field) {
  FieldOwners owners(live);
  for (const auto& step : field) owners = owners.field(step);
  return base::find_at(live, field) != nullptr && owners.writer() != Writer::us;
}

}  // namespace

FieldRules field_rules(const Manifest& manifest, const Json& live, const interpret::Interpreter& interpreter,
                       bool hub_changed) {
  FieldRules rules{.retained = filled_by_controllers(manifest),
                   .ignored = manifest.controls.ignored,
                   .shared = manifest.controls.strategy == Strategy::server_side_apply,
                   .hub_changed = hub_changed,
                   .last_stated = base::parse_json_or_null(kube::annotation(live, work::kLastStated))};
  for (const auto& [field, retention] : interpreter.retained_fields(manifest.object, live)) {
    base::Pointer pointer = base::parse_pointer(field).value();
    const Json* found = base::find_at(manifest.object, pointer);
    if (retention == Retention::on_request) {
      rules.ignored.push_back(std::move(pointer));
    } else if (retention == Retention::until_hub_changes) {
      const Json& stated = base::ensure(rules.now_stated, {field}) = found != nullptr ? *found : Json();
      const Json* last = base::find(rules.last_stated, {field});
      if ((last == nullptr || *last == stated) && is_changed_locally(live, pointer))
        rules.retained.push_back({field, Retention::always});
    } else {
      if (retention == Retention::other_entries && (found == nullptr || found->is_array()))
        note_entries(rules, field, found != nullptr ? *found : Json());
      rules.retained.push_back({field, retention});
    }
  }
  return rules;
}

void record_stated(Json& desired, const FieldRules& rules) {
  if (!rules.now_stated.is_null()) kube::set_annotation(desired, work::kLastStated, base::to_json(rules.now_stated));
}

}  // namespace apply
