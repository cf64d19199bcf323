#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "base/json.hpp"

// What every Kubernetes object has in common.
namespace kube {

// Far more than any server takes.
inline constexpr std::size_t kLongestName = 1024;

inline std::string_view api_version_of(const base::Json& object) { return base::text(object, {"apiVersion"}); }
inline std::string_view kind_of(const base::Json& object) { return base::text(object, {"kind"}); }
inline std::string_view name_of(const base::Json& object) { return base::text(object, {"metadata", "name"}); }
inline std::string_view namespace_of(const base::Json& object) { return base::text(object, {"metadata", "namespace"}); }
inline std::string_view uid_of(const base::Json& object) { return base::text(object, {"metadata", "uid"}); }
inline std::string_view version_of(const base::Json& object) {
  return base::text(object, {"metadata", "resourceVersion"});
}
inline bool is_terminating(const base::Json& object) {
  return !base::text(object, {"metadata", "deletionTimestamp"}).empty();
}

inline std::string_view label(const base::Json& object, std::string_view key) {
  return base::text(object, {"metadata", "labels", key});
}
inline std::string_view annotation(const base::Json& object, std::string_view key) {
  return base::text(object, {"metadata", "annotations", key});
}
inline void set_label(base::Json& object, std::string_view key, std::string_view value) {
  base::ensure(object, {"metadata", "labels", key}) = value;
}
inline void set_annotation(base::Json& object, std::string_view key, std::string_view value) {
  base::ensure(object, {"metadata", "annotations", key}) = value;
}

// A resourceVersion as a number, which rises with each write. 0 if it is not a number.
std::uint64_t version_number(std::string_view version);

bool has_finalizer(const base::Json& object, std::string_view finalizer);
// The entry of the status's `conditions` with this type, or null.
const base::Json& find_condition(const base::Json& status, std::string_view type);
inline const base::Json& condition(const base::Json& object, std::string_view type) {
  return find_condition(base::at(object, {"status"}), type);
}

// "apps" and "v1" of "apps/v1"; "" and "v1" of "v1".
std::string_view group_part(std::string_view api_version);
std::string_view version_part(std::string_view api_version);

// The API server itself serves this group, and no CRD or aggregated server.
bool is_built_in_group(std::string_view group);

// An object with only its type and name. An empty namespace is left out.
base::Json new_object(std::string_view api_version, std::string_view kind, std::string_view ns, std::string_view name);

// What makes two objects the same object. The API version is no part of it.
struct ObjectKey {
  std::string group;
  std::string kind;
  std::string ns;
  std::string name;

  static ObjectKey of(const base::Json& object);
  // Such as "Deployment shop/web".
  [[nodiscard]] std::string describe() const;
  auto operator<=>(const ObjectKey&) const = default;
};

}  // namespace kube
