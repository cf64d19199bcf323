#include "policy/shape.hpp"

#include <array>

#include "base/json_patch.hpp"
#include "base/text.hpp"
#include "policy/references.hpp"

namespace policy {
namespace {

// A field is `name:type`, with `!` before it if required and `=default` after it. A type is a shape, text, flag,
// int32, int64, strings (a map of them), labels (one without nulls), any, `[]type`, or choices that each end in `|`.
// `*` allows other fields. Some fields narrow a choice, and would select everything once their last item is deleted.
// Those with `+` may be left out but not left empty, and those with `~` may be `{}` but not null.
constexpr auto kShapes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Propagation", "apiVersion:text kind:text metadata:Metadata !spec:PropagationSpec"},
    {"Override", "apiVersion:text kind:text metadata:Metadata !spec:OverrideSpec"},
    {"Work", "apiVersion:text kind:text metadata:Metadata !spec:WorkSpec status:any"},
    {"Cluster", "apiVersion:text kind:text metadata:Metadata spec:ClusterSpec status:any"},
    {"Metadata",
     "name:text namespace:text labels:strings annotations:strings finalizers:[]text generateName:any uid:any "
     "resourceVersion:any generation:any creationTimestamp:any deletionTimestamp:any deletionGracePeriodSeconds:any "
     "ownerReferences:any managedFields:any selfLink:any"},

    {"Resources", "!apiVersion:text !kind:text namespace:text +name:text +labelSelector:Labels"},
    {"Labels", "matchLabels:labels matchExpressions:[]Expression"},
    {"Fields", "matchExpressions:[]Expression"},
    {"Expression", "!key:text !operator:text values:[]text"},
    {"Clusters", "+clusterNames:[]text exclude:[]text +labelSelector:Labels +fieldSelector:Fields"},

    {"PropagationSpec",
     "!resourceSelectors:[]Resources ~placement:Placement priority:int32 conflictResolution:Abort|Overwrite|=Abort "
     "propagateDeps:flag preserveResourcesOnDeletion:flag suspension:Suspension dependentOverrides:[]text "
     "preemption:Always|Never| activationPreference:Lazy| association:flag failover:Failover "
     "schedulerName:text=default-scheduler schedulePriority:SchedulePriority"},
    {"Placement",
     "~clusterAffinity:Clusters +clusterAffinities:[]Term clusterTolerations:[]Toleration replicaScheduling:Replicas "
     "spreadConstraints:[]any workloadAffinity:WorkloadAffinity"},
    {"Term",
     "!affinityName:text +clusterNames:[]text exclude:[]text +labelSelector:Labels +fieldSelector:Fields "
     "overflowAffinities:[]any"},
    {"Toleration", "key:text operator:text value:text effect:text tolerationSeconds:int64"},
    {"Replicas",
     "replicaSchedulingType:Duplicated|Divided|=Divided replicaDivisionPreference:Weighted|Aggregated| "
     "weightPreference:Weights"},
    {"Weights", "+staticWeightList:[]Weight dynamicWeight:AvailableReplicas|"},
    {"Weight", "!targetCluster:Clusters !weight:int64"},
    {"WorkloadAffinity", "affinity:Grouping antiAffinity:Grouping"},
    {"Grouping", "!groupByLabelKey:text"},
    {"Suspension", "dispatching:flag dispatchingOnClusters:Names"},
    {"Names", "clusterNames:[]text"},
    {"SchedulePriority", "!priorityClassName:text !priorityClassSource:KubePriorityClass|"},
    {"Failover", "application:ApplicationFailover cluster:ClusterFailover"},
    {"ApplicationFailover",
     "!decisionConditions:Patience purgeMode:Directly|Gracefully|Never|Immediately|Graciously|=Gracefully "
     "gracePeriodSeconds:int32 statePreservation:Preservation"},
    {"ClusterFailover", "purgeMode:Directly|Gracefully|=Gracefully statePreservation:Preservation"},
    {"Patience", "tolerationSeconds:int32=300"},
    {"Preservation", "!rules:[]Preserved"},
    {"Preserved", "!aliasLabelName:text !jsonPath:text"},

    {"OverrideSpec",
     "resourceSelectors:[]Resources overrideRules:[]Rule ~targetCluster:Clusters overriders:Overriders"},
    {"Rule", "~targetCluster:Clusters !overriders:Overriders"},
    {"Overriders",
     "imageOverrider:[]Image commandOverrider:[]Words argsOverrider:[]Words labelsOverrider:[]Keys "
     "annotationsOverrider:[]Keys fieldOverrider:[]Embedded plaintext:[]Patch"},
    {"Image", "!component:Registry|Repository|Tag| !operator:add|remove|replace| value:text predicate:Predicate"},
    {"Predicate", "!path:text"},
    {"Words", "!containerName:text !operator:add|remove| value:[]text"},
    {"Keys", "!operator:add|remove|replace| !value:strings"},
    {"Embedded", "!fieldPath:text json:[]EmbeddedPatch yaml:[]EmbeddedPatch"},
    {"EmbeddedPatch", "!subPath:text !operator:add|remove|replace| value:any"},
    {"Patch", "!path:text !operator:add|remove|replace| value:any"},

    {"WorkSpec", "!workload:Workload suspendDispatching:flag preserveResourcesOnDeletion:flag"},
    {"Workload", "!manifests:[]any"},
    {"ClusterSpec", "provider:text region:text zone:text zones:[]text taints:[]Taint *"},
    {"Taint", "!key:text value:text !effect:NoSchedule|PreferNoSchedule|NoExecute| timeAdded:any"},
});

struct FieldShape {
  std::string_view name;
  std::string_view type;
  std::string_view otherwise;
  // One of `!`, `+` and `~`, or 0.
  char mark = 0;
};

bool holds_nothing(const Json& value) {
  if (value.is_array()) return value.get_array().empty();
  if (!value.is_object()) return value.is_null();
  return std::ranges::all_of(value.get_object(), [](const auto& field) { return holds_nothing(field.value()); });
}

bool was_emptied(const FieldShape& shape, const Json& value) {
  if (shape.mark == '~') return value.is_null();
  return shape.mark == '+' && (holds_nothing(value) || value == "");
}

std::vector<FieldShape> fields_of_shape(std::string_view shape) {
  std::vector<FieldShape> fields;
  for (auto rest = std::ranges::find(kShapes, shape, [](const auto& row) { return row.first; })->second;
       !rest.empty();) {
    auto field = base::take_until(rest, ' ');
    const char mark = field.find_first_of("!+~") == 0 ? base::take_front(field, 1)[0] : '\0';
    const auto name = base::take_until(field, ':');
    const auto type = base::take_until(field, '=');
    fields.push_back({name, type, field, mark});
  }
  return fields;
}

class ShapeCheck {
 public:
  ShapeCheck(const Source& source, Warnings& warnings, bool is_filled)
      : source_(source), warnings_(warnings), is_filled_(is_filled) {}

  void check(Json& value, std::string_view type, const std::string& pointer) {
    if (type == "any" || (!is_filled_ && is_lone_reference(value) && is_in_overriders(pointer))) return;
    if (type.starts_with("[]")) return check_list(value, type.substr(2), pointer);
    if (type.ends_with('|')) return check_choice(value, type, pointer);
    if (type == "text") {
      if (value.is_string()) return;
      source_.refuse(pointer, value.is_structured() ? "must be a string" : "must be a string; put it in quotes");
    }
    if (type == "flag") {
      if (!value.is_bool()) source_.refuse(pointer, "must be true or false");
      return;
    }
    if (type.starts_with("int")) {
      if (!value.is_int64()) source_.refuse(pointer, "must be a whole number");
      if (type == "int32" && !std::in_range<std::int32_t>(value.get_int64())) source_.refuse(pointer, "is too large");
      return;
    }
    if (!value.is_object()) source_.refuse(pointer, "must be a map");
    if (type == "strings" || type == "labels") return check_strings(value.get_object(), type == "labels", pointer);
    check_fields(value.get_object(), fields_of_shape(type), pointer);
  }

 private:
  void check_list(Json& value, std::string_view type, const std::string& pointer) {
    if (!value.is_array()) source_.refuse(pointer, "must be a list");
    for (std::size_t i = 0; i < value.get_array().size(); ++i) {
      check(value.get_array()[i], type, pointer + "/" + std::to_string(i));
    }
  }

  void check_choice(const Json& value, std::string_view type, const std::string& pointer) {
    const auto choices = base::split(type, '|');
    if (std::ranges::find(choices, base::text(value)) != choices.end()) return;
    source_.refuse(pointer, fmt::format("must be one of {}", fmt::join(choices, ", ")));
  }

  void check_strings(base::Object& map, bool selects, const std::string& pointer) {
    for (auto* field = map.begin(); field != map.end();) {
      const std::string place = pointer + base::pointer_step(field->key());
      if (field->value().is_null()) {
        if (selects) source_.refuse(place, "has no value; write \"\" for an empty one");
        warnings_.push_back(source_.say(place, "has no value, so it is ignored; write \"\" for an empty one"));
        field = map.erase(field);
      } else {
        check(field++->value(), "text", place);
      }
    }
  }

  void check_fields(base::Object& map, const std::vector<FieldShape>& shapes, const std::string& pointer) {
    for (auto* field = map.begin(); field != map.end();) {
      const std::string place = pointer + base::pointer_step(field->key());
      const auto shape = std::ranges::find(shapes, std::string_view(field->key()), &FieldShape::name);
      if (shape == shapes.end() && shapes.back().name != "*") refuse_unknown(shapes, place);
      if (shape != shapes.end() && was_emptied(*shape, field->value()))
        source_.refuse(place, "is empty, which would select everything; leave it out if that is meant");
      if (field->value().is_null()) {
        field = map.stable_erase(field);
      } else {
        check(field++->value(), shape == shapes.end() ? "any" : shape->type, place);
      }
    }
    for (const auto& shape : shapes) {
      if (map.contains(shape.name)) continue;
      if (shape.mark == '!') source_.refuse(pointer + base::pointer_step(shape.name), "is required");
      if (shape.otherwise.empty()) continue;
      map[shape.name] = shape.type == "int32" ? base::parse_json(shape.otherwise) : Json(shape.otherwise);
    }
  }

  [[noreturn]] void refuse_unknown(const std::vector<FieldShape>& shapes, const std::string& pointer) const {
    std::vector<std::string_view> names(shapes.size());
    std::ranges::transform(shapes, names.begin(), &FieldShape::name);
    source_.refuse(pointer, fmt::format("unknown field; the fields here are {}", fmt::join(names, ", ")));
  }

  const Source& source_;
  Warnings& warnings_;
  bool is_filled_;
};

}  // namespace

void conform(Source& source, std::string_view shape, Warnings& warnings) {
  ShapeCheck(source, warnings, false).check(source.object, shape, "");
}

void conform_filled_overriders(const Part& written, Json& filled) {
  Warnings unused;
  ShapeCheck(written.source(), unused, true).check(filled, "Overriders", written.pointer());
}

}  // namespace policy
