#include "work/names.hpp"

#include <algorithm>
#include <cstdint>

#include "base/text.hpp"
#include "kube/object.hpp"
#include "kube/request.hpp"
#include "work/keys.hpp"

namespace work {

std::string execution_space(std::string_view cluster) { return "karmada-es-" + std::string(cluster); }

std::string cluster_path(std::string_view name) { return kube::api_path(kClusterApiVersion, "clusters", "", name); }

std::string name_for(const base::Json& object) {
  std::string name = base::lower(kube::name_of(object));
  std::ranges::replace(name, ':', '.');
  std::string identity(kube::namespace_of(object));
  if (!identity.empty()) identity += '-';
  identity += name + "-" + std::string(kube::kind_of(object));

  std::uint32_t fnv1a = 0x811c9dc5U;
  for (const char byte : base::lower(identity)) fnv1a = (fnv1a ^ static_cast<unsigned char>(byte)) * 0x01000193U;
  name += '-';
  for (const char digit : std::to_string(fnv1a)) name += "456789bcdf"[digit - '0'];
  return name;
}

}  // namespace work
