#pragma once

#include <memory>
#include <string>

#include "interpret/bulkhead.hpp"

namespace interpret {

// A script or a webhook. Calls share it, so one that is replaced meanwhile lives until they end.
class Rule {
 public:
  virtual ~Rule() = default;
  Rule(const Rule&) = delete;
  Rule& operator=(const Rule&) = delete;

  // Throws base::Error, which names the rule.
  base::Task<base::Json> ask(Question question);

 protected:
  Rule(std::string name, Bulkhead::Options options) : name_(std::move(name)), bulkhead_(options) {}

 private:
  virtual base::Task<base::Json> answer(Question question) = 0;

  std::string name_;
  Bulkhead bulkhead_;
};

// `origin` says where the script is from: "customization web".
std::shared_ptr<Rule> script_rule(std::string_view origin, std::string source, bool with_priority_class);

}  // namespace interpret
