#include "controller/gate.hpp"

#include <algorithm>
#include <map>

#include "controller/inventory.hpp"

namespace controller {
namespace {

using apply::Manifest;

std::map<std::string, std::size_t> index_by_key(const std::vector<Manifest>& manifests) {
  std::map<std::string, std::size_t> indexes;
  for (std::size_t index = 0; index < manifests.size(); ++index) indexes.emplace(pack(manifests[index].key), index);
  return indexes;
}

}  // namespace

Passage gate(const GateFacts& facts) {
  const bool has_revision = facts.behind && !facts.rejected && !facts.deleting;
  const bool window_holds = facts.outside_window && !facts.urgent;
  // What a rollback prunes belongs to a release that the window has let in.
  const bool has_deletions = facts.deleting || (facts.pruning && !facts.rolled_back);
  const bool dependency_holds = has_revision && (facts.dependency_unready || facts.dependency_cycle);

  Passage passage;
  if (dependency_holds) passage.hold = facts.dependency_cycle ? Hold::cycle : Hold::dependency;
  if (window_holds && (has_revision || has_deletions)) passage.hold = Hold::window;
  if (facts.paused) passage.hold = Hold::pause;
  if (facts.suspended && !facts.deleting) passage.hold = Hold::suspension;

  passage.repairs = !facts.suspended && !facts.paused;
  if (dependency_holds) passage.revisions = Passage::Revisions::by_manifest;
  if (!passage.repairs || window_holds || facts.rejected || facts.deleting)
    passage.revisions = Passage::Revisions::wait;
  const bool may_prune = !facts.suspended && (facts.rolled_back || (!window_holds && !dependency_holds));
  passage.deletions = !facts.paused && (facts.deleting ? !window_holds : may_prune);
  return passage;
}

std::vector<std::size_t> changed_manifests(const std::vector<Manifest>& in_force, const std::vector<Manifest>& newest) {
  const auto earlier = index_by_key(in_force);
  std::vector<std::size_t> changed;
  for (std::size_t index = 0; index < newest.size(); ++index) {
    const auto found = earlier.empty() ? earlier.end() : earlier.find(pack(newest[index].key));
    if (found == earlier.end() || in_force[found->second].object != newest[index].object) changed.push_back(index);
  }
  return changed;
}

void replace_manifest(base::Array& manifests, const base::Json& manifest) {
  const auto key_of = [](const base::Json& each) { return pack(kube::ObjectKey::of(each)); };
  auto* found = std::ranges::find_if(manifests, [&](const base::Json& each) {
    return kube::name_of(each) == kube::name_of(manifest) && key_of(each) == key_of(manifest);
  });
  (found != manifests.end() ? *found : manifests.emplace_back(nullptr)) = manifest;
}

std::vector<Manifest> beside_newest(std::vector<Manifest> in_force, std::vector<Manifest> newest, bool rolled_back) {
  auto unmatched = index_by_key(in_force);
  for (Manifest& manifest : in_force) {
    manifest.age = Manifest::Age::earlier;
    if (!rolled_back) manifest.ordinal += newest.size();
  }
  for (Manifest& later : newest) {
    const auto found = unmatched.extract(pack(later.key));
    if (found.empty()) {
      if (!rolled_back) in_force.emplace_back(std::move(later)).age = Manifest::Age::waiting;
      continue;
    }
    Manifest& manifest = in_force[found.mapped()];
    if (manifest.object == later.object) manifest.age = Manifest::Age::newest;
    manifest.template_generation = std::max(manifest.template_generation, later.template_generation);
    // What had to be made again on the way there must be on the way back.
    if (rolled_back) manifest.controls.recreate |= later.controls.recreate;
    if (!rolled_back) manifest.ordinal = later.ordinal;
  }
  std::ranges::sort(in_force, {}, &Manifest::ordinal);
  for (std::size_t index = 0; index < in_force.size(); ++index) in_force[index].ordinal = index;
  std::ranges::sort(in_force, {}, [](const Manifest& each) { return std::pair(apply::rank(each.key), each.ordinal); });
  return in_force;
}

}  // namespace controller
