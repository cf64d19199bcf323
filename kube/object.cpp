#include "kube/object.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace kube {

using base::Json;

std::uint64_t version_number(std::string_view version) { return base::parse_as<std::uint64_t>(version).value_or(0); }

bool has_finalizer(const Json& object, std::string_view finalizer) {
  return base::lists(object, {"metadata", "finalizers"}, finalizer);
}

const Json& condition(const Json& object, std::string_view type) {
  static const Json none;
  for (const auto& each : base::items(object, {"status", "conditions"})) {
    if (base::text(each, {"type"}) == type) return each;
  }
  return none;
}

std::string_view group_part(std::string_view api_version) {
  const auto slash = api_version.find('/');
  return api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view version_part(std::string_view api_version) { return api_version.substr(api_version.find('/') + 1); }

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
