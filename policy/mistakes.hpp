#pragma once

#include <string>
#include <unordered_map>

#include "policy/input.hpp"

// What is valid as written, but cannot be meant. Each throws base::Error.
namespace policy {

// A selector that misses a template only by the case of its kind or apiVersion.
void refuse_selectors_in_the_wrong_case(const Input& input);

// For --propagate-all, under which a template that its selector misses would go to every cluster.
void refuse_idle_selectors(const std::vector<Part>& idle);

// With a line for each of the first causes, and the conclusion.
[[noreturn]] void refuse_with(Warnings causes, std::string_view conclusion);

// Sees one cluster's Works go by, and keeps none of them.
class WorkChecker {
 public:
  // Gives the Work back if a hub can hold it beside the earlier ones, and its `worksync.io/` keys are known.
  // `source` must outlive this.
  Json checked(const Source& source, Json made);

 private:
  // The names and ids so far.
  std::unordered_map<std::string, const Source*> taken_;
};

}  // namespace policy
