#include "apply/ownership.hpp"

#include <fmt/format.h>

#include "work/keys.hpp"

namespace apply {
namespace {

constexpr std::string_view kHowToOverwrite =
    "annotate the manifest with work.karmada.io/conflict-resolution: overwrite (in a policy, conflictResolution: "
    "Overwrite)";

Verdict against_stranger(const base::Json& live, const work::Owner& owner, bool overwrite) {
  const bool managed = kube::label(live, work::kManaged) == "true";
  const auto ns = kube::annotation(live, work::kWorkNamespace);
  const bool is_our_orphan = !managed && is_orphan(live) && kube::annotation(live, work::kOrphanedFrom) == owner.ns;
  if (overwrite || is_our_orphan || (managed && (ns.empty() || ns == owner.ns))) return {Claim::adopt};
  const std::string whose = managed ? fmt::format("is managed for another execution space, {}", ns)
                                    : std::string("is not managed by Karmada");
  return {Claim::refuse,
          fmt::format("it already exists in the cluster and {}; delete it there, or, to take it over, {}", whose,
                      kHowToOverwrite)};
}

}  // namespace

Verdict against_owner(const Owner& other, bool overwrite) {
  if (other.overwrite) {
    return {Claim::refuse,
            fmt::format("it already exists and is held by Work {}, which says overwrite, so no other Work "
                        "may take it; remove it from one of the two Works",
                        other.work)};
  }
  if (overwrite) return {Claim::adopt};
  return {Claim::refuse,
          fmt::format("it already exists and is held by Work {}; remove it from one of the two Works, or, "
                      "to take it over, {}",
                      other.work, kHowToOverwrite)};
}

bool carries_id(const base::Json& live, const work::Owner& owner) {
  return !owner.id.empty() && kube::label(live, work::kPermanentId) == owner.id;
}

bool is_orphan(const base::Json& live) {
  return base::find(live, {"metadata", "annotations", work::kOrphanedFrom}) != nullptr;
}

Verdict decide_claim(const base::Json& live, const Manifest& manifest, const work::Owner& owner,
                     const std::optional<Owner>& other, bool online, bool changes_revision) {
  const bool ours = carries_id(live, owner) && !other;
  if (!online) {
    // Another agent, with newer Works than the stored ones, may have written it.
    if (!ours) return {Claim::wait, "it does not carry the stored Work's id"};
    const bool is_known = changes_revision && work::template_generation_of(live) <= manifest.template_generation;
    if (!is_known && kube::annotation(live, work::kTemplateGeneration) !=
                         kube::annotation(manifest.object, work::kTemplateGeneration)) {
      return {Claim::wait, "its template generation differs from the stored Work's"};
    }
  }
  if (ours) return {Claim::update};
  if (other) return against_owner(*other, manifest.controls.overwrite);
  return against_stranger(live, owner, manifest.controls.overwrite);
}

Disposal decide_disposal(const base::Json& live, const work::Owner& owner, bool keep, bool another_work_waits) {
  if (!carries_id(live, owner)) return Disposal::leave;
  if (another_work_waits) return Disposal::hand_over;
  if (keep || Controls::of(live).keeps()) return Disposal::detach;
  return kube::is_terminating(live) ? Disposal::leave : Disposal::remove;
}

}  // namespace apply
