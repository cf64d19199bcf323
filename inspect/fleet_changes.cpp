#include "inspect/fleet_changes.hpp"

#include <algorithm>

#include "apply/secrets.hpp"
#include "base/error.hpp"
#include "base/json_patch.hpp"
#include "inspect/unified_diff.hpp"
#include "kube/object.hpp"
#include "policy/publication.hpp"
#include "policy/sharing.hpp"
#include "policy/works.hpp"
#include "work/keys.hpp"
#include "work/stamp.hpp"

namespace inspect {
namespace {

using base::Json;

// The marks name the site, so with them no two sites would have the same change.
Json without_marks(Json object) {
  const std::string resolution(kube::annotation(object, work::kConflictResolution));
  work::unstamp(object);
  if (resolution == "overwrite") kube::set_annotation(object, work::kConflictResolution, resolution);
  for (const std::string_view map : {"labels", "annotations"}) {
    if (base::fields(object, {"metadata", map}).empty()) base::erase(object, {"metadata", map});
  }
  return object;
}

// What a Work says apart from its manifests. The records of overrides are left out: they may hold a Secret's values.
Json settings_of(const Json& made) {
  Json settings = kube::new_object(work::kApiVersion, "Work", "", kube::name_of(made));
  policy::merge_labels_and_annotations(settings, made);
  for (const auto key : {policy::kPublishedSet, work::kMemberOf}) base::erase(settings, {"metadata", "labels", key});
  for (const auto key : {policy::kAppliedOverrides, policy::kAppliedClusterOverrides, policy::kPublishedSpec,
                         policy::kWantedAfter, policy::kSharedBy})
    base::erase(settings, {"metadata", "annotations", key});
  for (const std::string_view flag : {"suspendDispatching", "preserveResourcesOnDeletion"}) {
    if (base::flag(made, {"spec", flag})) base::ensure(settings, {"spec", flag}) = true;
  }
  return without_marks(std::move(settings));
}

// Sites that get the same edit belong together, also if the lines around it differ by their values.
std::uint64_t hash_of_edits(Json before, Json after, const std::vector<std::string>& diff) {
  std::uint64_t hash = 0;
  apply::mask_secrets(before, after);
  base::for_each_difference(&before, &after, [&](const std::string& pointer, const Json*, const Json*) {
    hash = base::hash_text(pointer, hash);
  });
  for (const auto& line : diff) {
    if (line.starts_with('+') || line.starts_with('-')) hash = base::hash_text(line, hash);
  }
  return hash;
}

std::uint64_t hash_of_pair(std::string_view site, std::string_view object) {
  return base::hash_text(object, base::hash_text(site));
}

}  // namespace

void FleetChanges::add_work(std::string_view site, const Json& before, const Json& after) {
  std::map<kube::ObjectKey, std::pair<Json, Json>> objects;
  for (const auto& each : base::items(before, {"spec", "workload", "manifests"}))
    objects[kube::ObjectKey::of(each)].first = without_marks(each);
  for (const auto& each : base::items(after, {"spec", "workload", "manifests"}))
    objects[kube::ObjectKey::of(each)].second = without_marks(each);
  const bool preserves = base::flag(after.is_null() ? before : after, {"spec", "preserveResourcesOnDeletion"});
  bool differs = false;
  for (const auto& [key, states] : objects) {
    const auto& [old, now] = states;
    if (!now.is_null()) wanted_.insert(hash_of_pair(site, key.describe()));
    const char* going = preserves ? "release" : "prune";
    differs |= add_object(site, old, now, now.is_null() ? going : old.is_null() ? "create" : "update");
  }
  if (after.is_null()) return;
  const Json unset = kube::new_object(work::kApiVersion, "Work", "", kube::name_of(after));
  Json settings = settings_of(after);
  // A new template shows this among its own annotations.
  if (before.is_null()) base::erase(settings, {"metadata", "annotations", work::kConflictResolution});
  differs |= add_object(site, before.is_null() ? unset : settings_of(before), without_marks(std::move(settings)),
                        before.is_null() ? "create" : "update");
  if (!differs) add_note(site, "update", fmt::format("only the marks of Work {}", kube::name_of(after)));
}

bool FleetChanges::add_object(std::string_view site, const Json& before, const Json& after, std::string_view action) {
  if (before == after) return false;
  const auto states = fmt::format("{} {} {}", action, base::hash_json(before), base::hash_json(after));
  Group*& group = seen_[base::hash_text(states)];
  if (group != nullptr && *group->sites.front() < site) {
    join(*group, site);
    return true;
  }
  const std::vector<std::string> diff = action == "release" ? std::vector<std::string>() : masked_diff(before, after);
  if (diff.empty() && !after.is_null()) return false;
  // A prune is the same change everywhere, whatever values the object had.
  group = &groups_[{.rank = after.is_null() ? Rank::prune : Rank::change,
                    .object = kube::ObjectKey::of(after.is_null() ? before : after).describe(),
                    .action = std::string(action),
                    .edits = after.is_null() ? 0 : hash_of_edits(before, after, diff)}];
  if (join(*group, site) && !diff.empty()) group->diff = spool_.add(fmt::format("{}\n", fmt::join(diff, "\n")));
  return true;
}

void FleetChanges::add_note(std::string_view site, std::string_view action, std::string_view object) {
  join(groups_[{.rank = Rank::note, .object = std::string(object), .action = std::string(action)}], site);
}

bool FleetChanges::join(Group& group, std::string_view site) {
  group.sites.push_back(&*site_names_.emplace(site).first);
  if (*group.sites.front() < site) return false;
  std::swap(group.sites.front(), group.sites.back());
  return true;
}

void FleetChanges::for_each(const std::function<void(const Change&)>& visit) const {
  std::vector<const decltype(groups_)::value_type*> ordered;
  ordered.reserve(groups_.size());
  for (const auto& each : groups_) ordered.push_back(&each);
  std::ranges::sort(ordered, {}, [](const auto* each) {
    return std::tie(each->first.rank, each->first.object, *each->second.sites.front(), each->first.action);
  });
  for (const auto* each : ordered) {
    const auto& [key, group] = *each;
    Change change{.action = key.action, .object = key.object};
    for (const std::string* site : group.sites) {
      if (key.rank != Rank::prune || !wanted_.contains(hash_of_pair(*site, key.object)))
        change.sites.emplace_back(*site);
    }
    if (change.sites.empty()) continue;
    std::ranges::sort(change.sites);
    change.diff = spool_.read(group.diff);
    visit(change);
  }
}

FleetChanges::Spool::Extent FleetChanges::Spool::add(std::string_view text) {
  constexpr std::size_t kMostInMemory = std::size_t{8} << 20;
  const Extent extent{size_, text.size()};
  size_ += text.size();
  if (size_ <= kMostInMemory) {
    in_memory_ += text;
    return extent;
  }
  if (!file_) file_.reset(std::tmpfile());
  if (!file_ || std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size())
    base::fail("the diffs are too large for memory, and cannot be written to a file in /tmp");
  return extent;
}

std::string FleetChanges::Spool::read(Extent extent) const {
  if (extent.start + extent.size <= in_memory_.size()) return in_memory_.substr(extent.start, extent.size);
  std::string text(extent.size, '\0');
  if (std::fseek(file_.get(), static_cast<long>(extent.start - in_memory_.size()), SEEK_SET) != 0 ||
      std::fread(text.data(), 1, text.size(), file_.get()) != text.size())
    base::fail("the diffs cannot be read back from their file in /tmp");
  return text;
}

}  // namespace inspect
