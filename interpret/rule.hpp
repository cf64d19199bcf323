#pragma once

#include <memory>
#include <string>

#include "interpret/admission.hpp"

namespace interpret {

// A script or a webhook. Calls share it, so one that is replaced meanwhile lives until they end.
class Rule {
 public:
  virtual ~Rule() = default;
  Rule(const Rule&) = delete;
  Rule& operator=(const Rule&) = delete;

  // Throws kube::Error, which names the rule.
  kube::Task<kube::Json> ask(Question question);

 protected:
  Rule(std::string name, Admission::Options options) : name_(std::move(name)), admission_(options) {}

 private:
  virtual kube::Task<kube::Json> answer(Question question) = 0;

  std::string name_;
  Admission admission_;
};

// `origin` says where the script is from: "customization web".
std::shared_ptr<Rule> script_rule(std::string_view origin, std::string source, bool with_priority_class);

}  // namespace interpret
