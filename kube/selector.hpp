#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace kube {

// Kubernetes' rules. An annotation's key follows the rule for a label's, in any case of letters.
bool is_label_key(std::string_view key);
bool is_label_value(std::string_view value);
bool is_dns_label(std::string_view name);
bool is_dns_subdomain(std::string_view name);

// A label selector. One without requirements matches everything.
class Selector {
 public:
  // From `matchLabels` and `matchExpressions`. Throws Error on what Kubernetes would reject.
  static Selector from(const base::Json& label_selector);

  [[nodiscard]] bool matches(const base::Object& labels) const;
  [[nodiscard]] bool matches_labels_of(const base::Json& object) const {
    return matches(base::fields(object, {"metadata", "labels"}));
  }

 private:
  struct Requirement {
    std::string key;
    // None stands for any value.
    std::vector<std::string> values;
    bool negated = false;
  };

  void require(std::string_view key, const base::Array& values, bool negated);

  std::vector<Requirement> requirements_;
};

// As kubectl's --selector has it: `ring=0,tier!=test,region in (north,west),canary,!retired`. Throws Error, also if the
// text or one of its terms is empty: an unset variable in a script must not select everything.
Selector parse_selector(std::string_view text);

}  // namespace kube
