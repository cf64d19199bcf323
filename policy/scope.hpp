#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/json.hpp"
#include "policy/source.hpp"

namespace policy {

// Which kinds live in a namespace, told without a server.
class Scopes {
 public:
  // Takes note of a CustomResourceDefinition, and passes over anything else.
  void learn_from(const base::Json& object);
  // Empty for a custom kind whose definition was not seen.
  [[nodiscard]] std::optional<bool> is_namespaced(const base::Json& object) const;

 private:
  std::map<std::string, bool> defined_;
};

// Takes the namespace off cluster-scoped objects, and gives `home` to the namespaced ones that have none. If `home` is
// empty they go to `default`, unless the rest of the input is for one other namespace: then it throws base::Error.
void settle_namespaces(std::vector<Source>& sources, const Scopes& scopes, std::string_view home, Warnings& warnings);

}  // namespace policy
