#include "policy/publication.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/sharing.hpp"
#include "policy/works.hpp"
#include "work/keys.hpp"
#include "work/stamp.hpp"

namespace policy {
namespace {

using Action = PublishStep::Action;

bool has_spec(const Json& on_hub) { return base::find(on_hub, {"spec"}) != nullptr; }

std::string title_on_hub(const Json& on_hub) { return base::printable(kube::ObjectKey::of(on_hub).describe()); }

std::string spec_record(const Json& object, std::int64_t generation) {
  return fmt::format("{:016x}/{}", base::hash_json(base::at(object, {"spec"})), generation);
}

Json as_new(Json rendered, std::string_view set) {
  kube::set_label(rendered, kPublishedSet, set);
  kube::set_annotation(rendered, kPublishedSpec, spec_record(rendered, 1));
  return rendered;
}

// The same for every kind of binding and for Works: other people's keys stay, and ours are brought up to date.
Json laid_over(const Json& on_hub, Json rendered) {
  Json merged = on_hub;
  work::unstamp(merged);
  for (const auto key : {kAppliedOverrides, kAppliedClusterOverrides, kSharedBy}) {
    base::erase(merged, {"metadata", "annotations", key});
  }
  merge_labels_and_annotations(merged, rendered);
  base::ensure(merged, {"spec"}) = std::move(base::ensure(rendered, {"spec"}));
  return merged;
}

PublishStep update_step(const Json& on_hub, Json rendered, std::string_view set) {
  const auto generation = base::integer(on_hub, {"metadata", "generation"});
  const auto record = kube::annotation(on_hub, kPublishedSpec);
  // Otherwise somebody has edited the spec since it was published, and may have edited it back.
  const bool record_holds = record.ends_with(fmt::format("/{}", generation));
  if (!record_holds && !has_spec(on_hub)) return {Action::read};

  Json wanted = laid_over(on_hub, std::move(rendered));
  kube::set_label(wanted, kPublishedSet, set);
  const bool same_spec = spec_record(wanted, generation) == (record_holds ? record : spec_record(on_hub, generation));
  if (same_spec && base::at(wanted, {"metadata"}) == base::at(on_hub, {"metadata"})) return {Action::none, on_hub};
  kube::set_annotation(wanted, kPublishedSpec, spec_record(wanted, generation + (same_spec ? 0 : 1)));
  return {Action::update, std::move(wanted)};
}

PublishStep shared_step(const Json& on_hub, const SetParts& parts) {
  const auto owner = kube::label(on_hub, kPublishedSet);
  Warnings warnings;
  PublishStep step =
      update_step(on_hub, combined(parts, warnings), parts.contains(owner) ? owner : parts.begin()->first);
  step.warnings = std::move(warnings);
  return step;
}

// By their types and names alone. The status also has those that an earlier revision dropped and the site still has.
std::map<kube::ObjectKey, Json> objects_of_work(const Json& whole) {
  std::map<kube::ObjectKey, Json> objects;
  const auto add = [&](std::string_view api_version, std::string_view kind, const Json& names) {
    Json object = kube::new_object(api_version, kind, base::text(names, {"namespace"}), base::text(names, {"name"}));
    auto key = kube::ObjectKey::of(object);
    // The agent puts a namespaced manifest without a namespace there.
    if (key.ns.empty()) key.ns = "default";
    if (!key.kind.empty() && !key.name.empty()) objects.emplace(std::move(key), std::move(object));
  };
  for (const auto& manifest : base::items(whole, {"spec", "workload", "manifests"}))
    add(kube::api_version_of(manifest), kube::kind_of(manifest), base::at(manifest, {"metadata"}));
  for (const auto& entry : base::items(whole, {"status", "manifestStatuses"})) {
    const Json& id = base::at(entry, {"identifier"});
    const auto group = base::text(id, {"group"});
    add(fmt::format("{}{}{}", group, group.empty() ? "" : "/", base::text(id, {"version"})), kube::kind_of(id), id);
  }
  return objects;
}

Json leftovers_of(const Json& old, const Json& successor) {
  const auto kept = objects_of_work(successor);
  base::Array manifests;
  for (auto& [key, object] : objects_of_work(old)) {
    if (!kept.contains(key)) manifests.push_back(std::move(object));
  }
  if (manifests.empty()) return nullptr;
  Json made = kube::new_object(work::kApiVersion, "Work", kube::namespace_of(old),
                               fmt::format("leftovers-{:016x}", base::hash_text(kube::uid_of(old))));
  // An agent deletes only what carries the Work's id, and writes nothing for a Work that is suspended.
  kube::set_label(made, work::kPermanentId, work::Owner::of(old).id);
  kube::set_label(made, kPublishedSet, kube::label(old, kPublishedSet));
  base::ensure(made, {"metadata", "finalizers"}).emplace_array().emplace_back(work::kFinalizer);
  base::ensure(made, {"spec", "suspendDispatching"}) = true;
  base::ensure(made, {"spec", "preserveResourcesOnDeletion"}) =
      base::flag(old, {"spec", "preserveResourcesOnDeletion"});
  base::ensure(made, {"spec", "workload", "manifests"}) = std::move(manifests);
  return made;
}

// A deletion cannot be taken back, and only the site's agent would finish it.
PublishStep replace_step(const Json& on_hub, Json rendered, std::string_view set) {
  for (const auto& finalizer : base::items(on_hub, {"metadata", "finalizers"})) {
    if (base::text(finalizer) == work::kFinalizer) continue;
    base::fail("{} is still being deleted, and waits for the finalizer {}", title_on_hub(on_hub),
               base::printable(base::text(finalizer)));
  }
  if (!has_spec(on_hub)) return {Action::read};
  Json leftovers = leftovers_of(on_hub, rendered);
  return {Action::replace, as_new(std::move(rendered), set), std::move(leftovers)};
}

}  // namespace

void require_storable(const Json& object) {
  // A server's dry run does not reach etcd, so its default limit on a request has to be known here. Some of it is left
  // for what the server and the agent add.
  constexpr std::size_t kMostBytes = std::size_t{1536 - 16} << 10;
  constexpr std::size_t kMostAnnotationBytes = std::size_t{256} << 10;
  const auto require = [&](std::string_view what, std::size_t size, std::size_t most) {
    if (size <= most) return;
    base::fail("{} is too large for the hub: {} {} KiB, and the limit is {} KiB", title_on_hub(object), what,
               (size + 1023) >> 10, most >> 10);
  };
  const std::string text = base::to_json(object);
  // The server stores each of these as an escape of six characters.
  const auto escaped = std::ranges::count_if(text, [](char each) { return each == '<' || each == '>' || each == '&'; });
  require("it takes", text.size() + (5 * static_cast<std::size_t>(escaped)), kMostBytes);
  std::size_t annotations = 0;
  for (const auto& field : base::fields(object, {"metadata", "annotations"}))
    annotations += field.key().size() + base::text(field.value()).size();
  require("its annotations take", annotations, kMostAnnotationBytes);
}

Holdings holdings_of(const HubObjects& works, std::string_view set) {
  Holdings held;
  for (const auto& [key, made] : works) {
    if (is_held_by(made, set)) held.add(made);
  }
  return held;
}

KnownIds published_ids(const HubObjects& hub) {
  KnownIds ids;
  for (const auto& [key, object] : hub) {
    const auto id = kube::label(object, id_label(key.kind));
    if (!kube::label(object, kPublishedSet).empty() && !id.empty()) ids.emplace(key, id);
  }
  return ids;
}

bool is_held_by(const Json& on_hub, std::string_view set) {
  const auto owner = kube::label(on_hub, kPublishedSet);
  return !owner.empty() && !kube::is_terminating(on_hub) && (owner == set || parts_in(on_hub).contains(set));
}

std::string_view published_hash(const Json& object) {
  auto record = kube::annotation(object, kPublishedSpec);
  return base::take_until(record, '/');
}

PublishStep publish_step(Json rendered, const Json& on_hub, std::string_view set) {
  // A Work that was exported from a hub still has them.
  for (const auto key : {kPublishedSpec, kSharedBy}) base::erase(rendered, {"metadata", "annotations", key});
  if (on_hub.is_null()) return {Action::create, as_new(std::move(rendered), set)};
  const auto owner = kube::label(on_hub, kPublishedSet);
  if (owner.empty())
    base::fail("{} was not made by worksync publish; delete it, or leave its template out", title_on_hub(on_hub));
  if (kube::is_terminating(on_hub)) return replace_step(on_hub, std::move(rendered), set);
  SetParts parts = parts_in(on_hub);
  if (parts.empty() && owner == set) return update_step(on_hub, std::move(rendered), set);

  const auto ns = sole_namespace_in(rendered);
  if (parts.empty() && !ns.empty() && !has_spec(on_hub)) return {Action::read};
  if (parts.empty()) parts.emplace(owner, set_part_of(on_hub));
  if (ns.empty() || ns != sole_namespace_in(parts.begin()->second)) {
    const auto other = std::ranges::find_if(parts, [&](const auto& each) { return each.first != set; });
    base::fail("{} was published with --set {}", title_on_hub(on_hub),
               base::printable(other != parts.end() ? other->first : owner));
  }
  // Equal parts may differ in the order of their keys, which would change the record.
  if (Json part = set_part_of(rendered); parts[std::string(set)] != part) parts[std::string(set)] = std::move(part);
  return shared_step(on_hub, parts);
}

PublishStep prune_step(const Json& on_hub, std::string_view set) {
  if (!is_held_by(on_hub, set)) return {Action::none, on_hub};
  SetParts parts = parts_in(on_hub);
  parts.erase(std::string(set));
  return parts.empty() ? PublishStep{Action::prune, on_hub} : shared_step(on_hub, parts);
}

}  // namespace policy
