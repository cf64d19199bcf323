#pragma once

#include "plan/plan.hpp"

namespace plan {

// next_steps(), over its arguments. plan_apply.cpp decides about manifests, and plan_prune.cpp about what leaves.
struct Planner {
  const Revision& revision;
  const Inventory& inventory;
  const Observed& observed;
  const ClaimsOn& claims_on;
  const PlanContext& now;

  // Empty while a manifest's refusal may yet be cured by pruning.
  [[nodiscard]] std::optional<Step> for_manifest(std::size_t index) const;
  // For such manifests, once all others have had their turn.
  [[nodiscard]] std::vector<Step> for_blocked() const;
  [[nodiscard]] std::vector<Step> for_leaving(const std::vector<std::string>& keys) const;

 private:
  [[nodiscard]] bool has_run(const apply::Manifest& manifest, const Observation& seen,
                             const InventoryEntry& object) const;
  [[nodiscard]] bool may_clear_the_way() const { return revision.permits.deletes != release::Permits::Deletes::none; }
  [[nodiscard]] std::optional<Step> spared(const InventoryEntry& object, const base::Json& live) const;
  [[nodiscard]] Step unread(const apply::Manifest& manifest, const Observation& seen,
                            const InventoryEntry& object) const;
  [[nodiscard]] Step absent(const apply::Manifest& manifest, const Observation& seen,
                            const InventoryEntry& object) const;
  [[nodiscard]] Step present(const apply::Manifest& manifest, const Observation& seen,
                             const InventoryEntry& object) const;
  [[nodiscard]] Step immutable(const apply::Manifest& manifest, const Observation& seen, const InventoryEntry& object,
                               bool ours) const;
  [[nodiscard]] Step blocked(std::size_t index, const std::vector<std::string>& dropped) const;
  [[nodiscard]] Step leaving(const std::string& key) const;
  [[nodiscard]] Step guarded(Verb verb, const base::Json& live) const;
  [[nodiscard]] std::optional<Step> unless_data_is_lost(const Observation& seen, const Claims& claims) const;
};

// A failure with this cause.
Step failure(const base::Error& error);
// Whether a step asks the member.
bool is_question(const Step& step);
std::vector<std::string_view> finalizers_of(const base::Json& live);

}  // namespace plan
