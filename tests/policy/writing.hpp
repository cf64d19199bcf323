#pragma once

#include <string>

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "policy/render.hpp"

// Short ways to write a user's YAML and to look at what comes of it. Each writer gives one document, of two lines.
namespace policy::writing {

using testing::ElementsAre;
using testing::HasSubstr;

inline std::string object(std::string_view api_version, std::string_view kind, std::string_view metadata,
                          std::string_view rest = "") {
  return fmt::format("---\n{{apiVersion: {}, kind: {}, metadata: {{{}}}, {}}}\n", api_version, kind, metadata, rest);
}

inline std::string config_map(std::string_view name, std::string_view metadata = "", std::string_view data = "") {
  return object("v1", "ConfigMap", fmt::format("name: {}, namespace: shop, {}", name, metadata),
                fmt::format("data: {{{}}}", data));
}

inline std::string deployment(int replicas, std::string_view pod = "containers: [{name: main, image: web}]") {
  return object("apps/v1", "Deployment", "name: web, namespace: shop",
                fmt::format("spec: {{replicas: {}, template: {{spec: {{{}}}}}}}", replicas, pod));
}

inline std::string cluster(std::string_view name, std::string_view metadata = "", std::string_view spec = "") {
  return object("cluster.karmada.io/v1alpha1", "Cluster", fmt::format("name: {}, {}", name, metadata),
                fmt::format("spec: {{{}}}", spec));
}

inline std::string policy_of(std::string_view kind, std::string_view name, std::string_view spec) {
  return object("policy.karmada.io/v1alpha1", kind, fmt::format("name: {}, namespace: shop", name),
                fmt::format("spec: {{{}}}", spec));
}

// Selects every ConfigMap, Deployment, Job and ClusterRole within its reach.
inline std::string spread(std::string_view spec = "", std::string_view kind = "PropagationPolicy",
                          std::string_view name = "all") {
  return policy_of(
      kind, name,
      "resourceSelectors: [{apiVersion: v1, kind: ConfigMap}, {apiVersion: apps/v1, kind: Deployment}, "
      "{apiVersion: batch/v1, kind: Job}, {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}], " +
          std::string(spec));
}

inline std::string overriding(std::string_view overriders, std::string_view kind = "OverridePolicy",
                              std::string_view name = "change") {
  return policy_of(kind, name, fmt::format("overrideRules: [{{overriders: {{{}}}}}]", overriders));
}

inline FolderRead folder_with(const std::string& yaml) { return {.files = {{"in.yaml", yaml}}}; }
inline Json parsed(std::string_view yaml) { return base::parse_yaml(yaml, "test").at(0).value; }

inline Rendering rendered(const std::string& yaml, std::string_view name = "east", const RenderOptions& options = {}) {
  return render_for_agent(folder_with(yaml), parsed(cluster(name)), options);
}

inline std::vector<Json> drained(const ObjectStream& next) {
  std::vector<Json> objects;
  while (auto object = next()) objects.push_back(std::move(*object));
  return objects;
}

inline Json manifest_in(const Json& made) { return base::items(made, {"spec", "workload", "manifests"}).at(0); }
// Of the first Work.
inline Json manifest_from(const std::string& yaml, std::string_view name = "east") {
  return manifest_in(rendered(yaml, name).works.at(0));
}

inline std::vector<std::string> names_in(const Rendering& rendering) {
  std::vector<std::string> names;
  names.reserve(rendering.works.size());
  for (const auto& made : rendering.works) names.emplace_back(kube::name_of(manifest_in(made)));
  return names;
}

template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const base::Error& error) {
    return error.what();
  }
  return "accepted";
}

inline std::string refusal(const std::string& yaml, const RenderOptions& options = {}) {
  return refusal_of([&] { rendered(yaml, "east", options); });
}

}  // namespace policy::writing
