#include "policy/publication.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/works.hpp"
#include "work/stamp.hpp"

namespace policy {
namespace {

using Action = PublishStep::Action;

void require_ours(const Json& on_hub, std::string_view set) {
  const auto title = base::printable(kube::ObjectKey::of(on_hub).describe());
  const auto owner = kube::label(on_hub, kPublishedSet);
  if (owner.empty()) base::fail("{} was not made by worksync publish; delete it, or leave its template out", title);
  if (owner != set) base::fail("{} was published with --set {}", title, base::printable(owner));
  if (kube::is_terminating(on_hub))
    base::fail("{} is still being deleted; try again once its agent has done so", title);
}

// The same for every kind of binding and for Works: other people's keys stay, and ours are brought up to date.
Json laid_over(const Json& on_hub, const Json& rendered) {
  Json merged = on_hub;
  work::unstamp(merged);
  for (const auto key : {kAppliedOverrides, kAppliedClusterOverrides}) {
    base::erase(merged, {"metadata", "annotations", key});
  }
  merge_labels_and_annotations(merged, rendered);
  base::ensure(merged, {"spec"}) = base::at(rendered, {"spec"});
  return merged;
}

}  // namespace

KnownIds published_ids(const HubObjects& hub, std::string_view set) {
  KnownIds ids;
  for (const auto& [key, object] : hub) {
    const auto id = kube::label(object, id_label(key.kind));
    if (kube::label(object, kPublishedSet) == set && !id.empty()) ids.emplace(key, id);
  }
  return ids;
}

PublishStep publish_step(const Json& rendered, const Json* on_hub, std::string_view set) {
  if (on_hub != nullptr) require_ours(*on_hub, set);
  Json wanted = on_hub == nullptr ? rendered : laid_over(*on_hub, rendered);
  kube::set_label(wanted, kPublishedSet, set);
  if (on_hub == nullptr) return {Action::create, std::move(wanted), rendered};
  // The hub's side came through the JSON parser, which reads some long fractions one bit off.
  const bool same = wanted == *on_hub || base::parse_json(base::to_json(wanted)) == *on_hub;
  return {same ? Action::none : Action::update, std::move(wanted), rendered};
}

Publication plan_publication(const std::vector<Json>& rendered, const HubObjects& hub, std::string_view set) {
  Publication plan;
  std::set<kube::ObjectKey> wanted;
  std::vector<std::string> obstacles;
  for (const auto& object : rendered) {
    const auto found = hub.find(*wanted.insert(kube::ObjectKey::of(object)).first);
    try {
      plan.wanted.push_back(publish_step(object, found == hub.end() ? nullptr : &found->second, set));
    } catch (const base::Error& error) {
      obstacles.emplace_back(error.what());
    }
  }
  if (!obstacles.empty()) {
    base::fail("nothing was written: {}", base::shortened(fmt::to_string(fmt::join(obstacles, ". ")), 4000));
  }
  for (const auto& [key, object] : std::views::reverse(hub)) {
    if (kube::label(object, kPublishedSet) == set && !wanted.contains(key) && !kube::is_terminating(object)) {
      plan.stale.push_back({Action::prune, object});
    }
  }
  return plan;
}

}  // namespace policy
