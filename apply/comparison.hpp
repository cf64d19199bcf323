#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "apply/field_rules.hpp"

// Who wrote each field in which a live object differs from its manifest. See docs/explanation/ownership.md.
namespace apply {

// Sorted hashes, each of a place, the value that was sent there and the value that the server stored. They tell
// admission's work from the hub's where managedFields cannot: in a stated field, and inside an atomic value.
using Mutations = std::vector<std::uint64_t>;

enum class Origin : std::uint8_t {
  // A known controller, or a retain rule.
  controller,
  // The server or its admission, beside what the manifest states.
  server,
  // Admission, in place of a value that the manifest states.
  rewrite,
  others,
};

// Something that the live object has and the manifest does not, and that is not our own earlier write.
struct Addition {
  Origin origin;
  // Its place in the manifest, as a JSON pointer. For a list's entry: the list's, and the index to insert it at.
  std::string field;
  std::optional<std::size_t> position;
  // In the live object. Null where a rule retains the lack of a value.
  const base::Json* value;
  std::uint64_t mutation;
  // A server-side apply of the bare manifest would lose it.
  bool lost_by_apply;
  // Admission may well add it again, and then a copy would make it twice as many, or keep a stale one.
  bool may_recur;
};

struct Comparison {
  std::vector<Addition> additions;
  // Pointers to the stated fields that have another value, and to those that have none.
  std::vector<std::string> altered;
  std::vector<std::string> missing;
  // Some of those differences have no known cause.
  bool differs = false;
  // Another manager has changed a stated field.
  bool overwritten = false;
  // Some difference that only we can have written has no known cause: the hub's change, or admission's.
  bool unexplained = false;
  // What to remember if the live object is what the server made of this very manifest.
  Mutations mutations;
  // Of the live object without what is the member's. While it stays the same there is no drift.
  std::uint64_t fingerprint = 0;
};

// The result refers to `live`.
Comparison compare(const base::Json& desired, const base::Json& live, const FieldRules& rules, const Mutations& known);

// `desired` with those additions of a comparison with it that are to be kept.
base::Json with_additions(base::Json desired, const Comparison& comparison,
                          const std::function<bool(const Addition&)>& keep);

}  // namespace apply
