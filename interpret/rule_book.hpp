#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "interpret/rule.hpp"

namespace interpret {

// The scripts and webhooks in force, and which of them answers for a kind.
class RuleBook {
 public:
  struct Entry {
    // Null: the built-in rule applies.
    std::shared_ptr<Rule> rule;
    // Of all that decides its answers.
    std::uint64_t hash = 0;
  };

  RuleBook() = default;
  // The arguments are as in Interpreter::configure. A rule that `before` has too is shared, with what it has learnt.
  RuleBook(const base::Json& hub, const base::Json& local, bool with_priority_class, const RuleBook& before);

  [[nodiscard]] Entry find(Operation operation, std::string_view api_version, std::string_view kind) const;

 private:
  void add_scripts(const base::Json& specs, std::string_view origin, bool with_priority_class, const RuleBook& before);

  std::map<std::tuple<Operation, std::string, std::string>, Entry, std::less<>> scripts_;
  // By "configuration/webhook".
  std::map<std::string, std::pair<base::Json, Entry>> webhooks_;
};

}  // namespace interpret
