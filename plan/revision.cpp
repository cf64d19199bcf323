#include "plan/revision.hpp"

#include <algorithm>
#include <map>

#include "plan/inventory.hpp"

namespace plan {
namespace {

using apply::Manifest;

std::map<std::string, std::size_t> index_by_key(const std::vector<Manifest>& manifests) {
  std::map<std::string, std::size_t> indexes;
  for (std::size_t index = 0; index < manifests.size(); ++index) indexes.emplace(pack(manifests[index].key), index);
  return indexes;
}

}  // namespace

Revision Revision::of(base::Json stored, std::string_view ns, const apply::Customize& customize) {
  Revision revision{
      .owner = {std::string(base::text(stored, {"name"})), std::string(ns), std::string(base::text(stored, {"id"}))},
      .preserve = base::flag(stored, {"preserve"})};
  revision.manifests = apply::prepare(std::move(base::ensure(stored, {"workload"})), revision.owner, customize);
  return revision;
}

std::vector<std::size_t> Revision::as_listed() const {
  std::vector<std::size_t> indexes(manifests.size());
  for (std::size_t index = 0; index < manifests.size(); ++index) indexes[manifests[index].ordinal] = index;
  return indexes;
}

release::Release Revision::as_release(const release::Digest& digest) const {
  release::Release alone{.members = {{owner.name, digest}}};
  for (const Manifest& manifest : manifests) {
    alone.trial = std::max(alone.trial, manifest.controls.rollback_after);
    alone.members.front().gated |= is_gated(manifest);
    alone.urgent |= manifest.controls.urgent;
  }
  return alone;
}

std::vector<std::size_t> changed_manifests(const std::vector<Manifest>& in_force, const std::vector<Manifest>& next) {
  const auto earlier = index_by_key(in_force);
  std::vector<std::size_t> changed;
  for (std::size_t index = 0; index < next.size(); ++index) {
    const auto found = earlier.empty() ? earlier.end() : earlier.find(pack(next[index].key));
    if (found == earlier.end() || in_force[found->second].object != next[index].object) changed.push_back(index);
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
    // An object that had to be recreated for the failed revision must be recreated to go back.
    if (rolled_back) manifest.controls.recreate |= later.controls.recreate;
    if (!rolled_back) manifest.ordinal = later.ordinal;
  }
  std::ranges::sort(in_force, {}, &Manifest::ordinal);
  for (std::size_t index = 0; index < in_force.size(); ++index) in_force[index].ordinal = index;
  std::ranges::sort(in_force, {}, [](const Manifest& each) { return std::pair(apply::rank(each.key), each.ordinal); });
  return in_force;
}

}  // namespace plan
