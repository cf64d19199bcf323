#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/json.hpp"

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

}  // namespace policy
