#include "kube/object.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace kube {

using base::Json;

std::uint64_t version_number(std::string_view version) { return base::parse_as<std::uint64_t>(version).value_or(0); }

bool has_finalizer(const Json& object, std::string_view finalizer) {
  return base::lists(object, {"metadata", "finalizers"}, finalizer);
}

const Json& find_condition(const Json& status, std::string_view type) {
  static const Json none;
  const auto& all = base::items(status, {"conditions"});
  const auto* found = std::ranges::find(all, type, [](const Json& each) { return base::text(each, {"type"}); });
  return found == all.end() ? none : *found;
}

std::string_view group_part(std::string_view api_version) {
  const auto slash = api_version.find('/');
  return api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view version_part(std::string_view api_version) { return api_version.substr(api_version.find('/') + 1); }

bool is_built_in_group(std::string_view group) {
  // Not every group under k8s.io is built in: those of the Gateway API and of volume snapshots come from CRDs.
  static constexpr auto kBuiltIn = std::to_array<std::string_view>(
      {"admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination", "discovery",
       "events", "flowcontrol.apiserver", "internal.apiserver", "networking", "node", "rbac.authorization", "resource",
       "scheduling", "storage", "storagemigration"});
  if (!group.ends_with(".k8s.io")) return group.find('.') == std::string_view::npos;
  return std::ranges::count(kBuiltIn, group.substr(0, group.rfind(".k8s.io"))) > 0;
}

Json new_object(std::string_view api_version, std::string_view kind, std::string_view ns, std::string_view name) {
  Json object = base::Object{{"apiVersion", api_version}, {"kind", kind}};
  base::ensure(object, {"metadata", "name"}) = name;
  if (!ns.empty()) base::ensure(object, {"metadata", "namespace"}) = ns;
  return object;
}

ObjectKey ObjectKey::of(const Json& object) {
  return {.group = std::string(group_part(api_version_of(object))),
          .kind = std::string(kind_of(object)),
          .ns = std::string(namespace_of(object)),
          .name = std::string(name_of(object))};
}

std::string ObjectKey::describe() const { return fmt::format("{} {}{}{}", kind, ns, ns.empty() ? "" : "/", name); }

}  // namespace kube
