#include "policy/holdings.hpp"

#include "base/text.hpp"
#include "policy/marks.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace policy {
namespace {

Json new_binding(std::string_view ns, std::string_view name) {
  return kube::new_object(kBindingApiVersion, ns.empty() ? "ClusterResourceBinding" : "ResourceBinding", ns, name);
}

}  // namespace

Json binding_header_for(const Json& object) {
  std::string name = base::lower(fmt::format("{}-{}", kube::name_of(object), kube::kind_of(object)));
  std::ranges::replace(name, ':', '.');
  return new_binding(kube::namespace_of(object), name);
}

kube::ObjectKey binding_behind(const Json& marked) {
  const auto ns = kube::annotation(marked, "resourcebinding.karmada.io/namespace");
  const auto* key = ns.empty() ? "clusterresourcebinding.karmada.io/name" : "resourcebinding.karmada.io/name";
  return kube::ObjectKey::of(new_binding(ns, kube::annotation(marked, key)));
}

void Holdings::add(const Json& made, std::string_view suffix) {
  const auto name = kube::name_of(made);
  names_[std::string(name.substr(0, name.size() - (name.ends_with(suffix) ? suffix.size() : 0)))] = name;
  const auto& manifests = base::items(made, {"spec", "workload", "manifests"});
  auto binding = binding_behind(manifests.size() == 1 ? manifests[0] : made);
  if (!binding.name.empty()) by_binding_.emplace(std::move(binding), kube::name_of(made));
}

std::string Holdings::work_of(const Source& source) const {
  if (names_.empty()) return {};
  const Json& object = source.object;
  const bool is_written = kube::api_version_of(object) == work::kApiVersion;
  const std::string name = is_written ? std::string(kube::name_of(object)) : work::name_for(object);
  if (const auto held = names_.find(name); held != names_.end()) return held->second;
  const auto found = by_binding_.find(kube::ObjectKey::of(binding_header_for(object)));
  return found == by_binding_.end() ? "" : found->second;
}

PruneCount::Objects objects_in_work(const Json& made) {
  if (auto binding = binding_behind(made); !binding.name.empty()) return {std::move(binding)};
  PruneCount::Objects keys;
  for (const auto& manifest : base::items(made, {"spec", "workload", "manifests"}))
    keys.insert(kube::ObjectKey::of(binding_header_for(manifest)));
  return keys;
}

std::string PruneCount::excess() const {
  constexpr std::ptrdiff_t kAFew = 5;
  const auto going = std::ranges::count_if(before, [this](const auto& key) { return !after.contains(key); });
  return going > kAFew && 2 * going > std::ssize(before) ? fmt::format("{} of {}", going, before.size()) : "";
}

bool has_namespace_or_crd(const PruneCount::Objects& objects) {
  return std::ranges::any_of(objects, [](const kube::ObjectKey& key) {
    return key.name.ends_with("-namespace") || key.name.ends_with("-customresourcedefinition");
  });
}

}  // namespace policy
