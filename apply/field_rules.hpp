#pragma once

#include "apply/manifest.hpp"
#include "interpret/interpreter.hpp"

// The exceptions to "the manifest wins" that hold for one object.
namespace apply {

struct FieldRules {
  // What known controllers fill, and the kind's built-in rule. None is on_request or until_hub_changes.
  interpret::RetainedFields retained;
  // What the user left to the member.
  std::vector<base::Pointer> ignored;
  // Under server-side apply, what other managers add is theirs.
  bool shared = false;
  // The manifest is not the one that was last written.
  bool hub_changed = false;
  // What the last manifest and this one state where managedFields cannot tell later, by JSON pointer. Null if nothing.
  base::Json last_stated;
  base::Json now_stated;
};

// `live` is null for an object that is yet to be created.
FieldRules field_rules(const Manifest& manifest, const base::Json& live, const interpret::Interpreter& interpreter,
                       bool hub_changed);

// Puts `now_stated` on the object, so that an agent with any store can read it there.
void record_stated(base::Json& desired, const FieldRules& rules);

}  // namespace apply
