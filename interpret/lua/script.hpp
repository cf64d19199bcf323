#pragma once

#include <string_view>

#include "interpret/operation.hpp"

namespace interpret::lua {

struct ScriptCall {
  std::string_view source;
  Question question;
  // Karmada's ResourceQuotaEstimate gate.
  bool with_priority_class = false;
};

// Runs the script's top level and then its function, in a state of its own. Blocks for up to a second of processor
// time, and is safe on any thread. Throws Overrun or base::Error.
base::Json run_script(const ScriptCall& call);

// Throws base::Error unless the script compiles. Nothing of it runs.
void check_syntax(std::string_view source);

}  // namespace interpret::lua
