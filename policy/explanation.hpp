#pragma once

#include <string>

#include "policy/binding.hpp"
#include "policy/overrides.hpp"

namespace policy {

// Why a template goes to no cluster at all. Empty if it goes to one.
std::string why_nowhere(const Binding& binding);

// The text of `render --explain`, built up as one cluster's Works are. It shows no value of a Secret.
class Explanation {
 public:
  void begin(const Binding& binding, const Json& cluster);
  // Before the rule is applied to `object`.
  void add_rule(const Rule& rule, const Json& object, const Json& cluster);
  void add_work(const Json& made);
  void add_written_work(const Source& source, bool for_this_cluster);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add_line(std::size_t indent, std::string_view line);

  std::string text_;
};

}  // namespace policy
