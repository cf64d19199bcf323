#pragma once

#include <memory>
#include <string>

#include "interpret/bulkhead.hpp"

namespace interpret {

// A script or a webhook. Calls share it, so one that is replaced meanwhile lives until they end.
class Rule {
 public:
  using Answer = std::function<base::Task<base::Json>(Question)>;
  Rule(std::string name, Bulkhead::Options options, Answer answer)
      : name_(std::move(name)), bulkhead_(options), answer_(std::move(answer)) {}

  // Throws base::Error, which names the rule.
  base::Task<base::Json> ask(Question question);

 private:
  std::string name_;
  Bulkhead bulkhead_;
  Answer answer_;
};

// `origin` says where the script is from: "customization web".
std::shared_ptr<Rule> script_rule(std::string_view origin, std::string source, bool with_priority_class);

}  // namespace interpret
