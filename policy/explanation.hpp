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
  // `where` is empty for a value that no table gives.
  void add_value(std::string_view name, const Json& value, std::string_view where, bool hidden);
  void add_rule(const Rule& rule, const Json& cluster);
  // `hides` says that the object has a value in it which also goes into a Secret.
  void add_step(const Overrider& overrider, const Json& before, const Json& after, bool hides);
  void add_work(const Json& made);
  void add_written_work(const Source& source, bool for_this_cluster);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add_line(std::size_t indent, std::string_view line);

  std::string text_;
  // A value is indented under the template or the rule that refers to it.
  std::size_t value_indent_ = 1;
};

}  // namespace policy
