#include "apply/hand_edit.hpp"

#include <algorithm>

#include "apply/update.hpp"

namespace apply {

base::Task<std::string> hand_edited_field(const Manifest& manifest, const base::Json& live, LastApplied last,
                                          interpret::Interpreter& interpreter) {
  if (manifest.uses(Strategy::read_only) || manifest.uses(Strategy::create_only)) co_return "";
  const bool knows_its_write = last.manifest_hash == manifest_hash_of(manifest, interpreter);
  if (knows_its_write && drift_of(manifest, live, last, interpreter) != Drift::possible) co_return "";

  const FieldRules rules = field_rules(manifest, live, interpreter, false);
  base::Json desired = manifest.object;
  try {
    if (interpreter.has_retain_rule(desired))
      desired = co_await interpreter.retain(merged_with_live(desired, live), live);
  } catch (const base::Error&) {
    // Without its Retain rule nothing of the object is known to be the member's.
    desired = manifest.object;
  }
  take_ignored_fields(desired, live, rules.ignored);
  const Comparison found = compare(desired, live, rules, last.mutations);
  // Without a record of the write, only managedFields can tell an edit from what admission made of the manifest.
  if (knows_its_write ? found.differs : found.overwritten) {
    if (!found.altered.empty()) co_return found.altered.front();
    co_return found.missing.empty() ? "/" : found.missing.front();
  }
  const auto added = std::ranges::find(found.additions, Origin::others, &Addition::origin);
  co_return knows_its_write && !rules.shared && added != found.additions.end() ? added->field : "";
}

}  // namespace apply
