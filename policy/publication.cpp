#include "policy/publication.hpp"

#include <cmath>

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

// What kPublishedSpec says.
struct SpecRecord {
  std::string hash;
  std::int64_t generation = 0;
  // Empty for a binding.
  std::string digest;

  static SpecRecord in(const Json& object) {
    auto text = kube::annotation(object, kPublishedSpec);
    const auto hash = base::take_until(text, '/');
    const auto generation = base::parse_as<std::int64_t>(base::take_until(text, '/'));
    return {std::string(hash), generation.value_or(-1), std::string(text)};
  }

  void write_to(Json& object) const {
    kube::set_annotation(object, kPublishedSpec,
                         fmt::format("{}/{}{}{}", hash, generation, digest.empty() ? "" : "/", digest));
  }
};

bool is_a_work(const Json& object) { return kube::kind_of(object) == "Work"; }

std::int64_t generation_on_hub(const Json& on_hub) { return base::integer(on_hub, {"metadata", "generation"}); }

std::string spec_hash(const Json& object) {
  const auto hash = base::hash_json(base::at(object, {"spec"}));
  return fmt::format("{:016x}",
                     is_a_work(object) ? base::hash_text(kube::label(object, work::kPermanentId), hash) : hash);
}

// Empty if the record is not about the object's present spec. For a binding the digest is all zeros.
std::optional<release::Digest> recorded_digest(const Json& on_hub) {
  const auto record = SpecRecord::in(on_hub);
  if (record.generation != generation_on_hub(on_hub)) return std::nullopt;
  try {
    return is_a_work(on_hub) ? release::Digest::parse(record.digest) : release::Digest();
  } catch (const base::Error&) {
    return std::nullopt;
  }
}

PublishStep with_record(Action action, Json object, std::int64_t generation) {
  const auto digest = is_a_work(object) ? digest_of(object) : release::Digest();
  SpecRecord{spec_hash(object), generation, is_a_work(object) ? digest.hex() : ""}.write_to(object);
  return {action, std::move(object), digest};
}

PublishStep as_new(Action action, Json rendered, std::string_view set) {
  kube::set_label(rendered, kPublishedSet, set);
  return with_record(action, std::move(rendered), 1);
}

// A hub holds a number beyond 63 bits as a double, and prints one below 1e21 as its shortest digits followed by zeros.
void round_as_a_hub_does(Json& value) {
  if (value.is_array()) std::ranges::for_each(value.get_array(), round_as_a_hub_does);
  if (value.is_object()) {
    for (auto& field : value.get_object()) round_as_a_hub_does(field.value());
  }
  if (!value.is_double() && (!value.is_uint64() || value.get_uint64() <= INT64_MAX)) return;
  const auto number = value.to_number<double>();
  if (std::abs(number) < 9e18 || !(std::abs(number) < 1e21)) return;
  std::string digits = fmt::format("{}", number);
  digits.erase(digits.find('e'));
  std::erase(digits, '.');
  digits.resize(fmt::formatted_size("{:.0f}", number), '0');
  value = base::parse_json(digits);
}

void mark_as_member(Json& object, std::string_view set, std::string_view wanted_after) {
  kube::set_label(object, work::kMemberOf, set);
  if (!wanted_after.empty()) kube::set_annotation(object, kWantedAfter, wanted_after);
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

PublishStep update_step(const Json& on_hub, Json rendered, const std::optional<release::Digest>& digest) {
  const auto recorded = recorded_digest(on_hub);
  const bool record_holds = recorded && (!digest || digest == recorded);
  if (!record_holds && !has_spec(on_hub)) return {Action::read};

  Json wanted = laid_over(on_hub, std::move(rendered));
  const bool same_spec =
      record_holds ? SpecRecord::in(on_hub).hash == spec_hash(wanted)
                   : base::parse_json(base::to_json(base::at(wanted, {"spec"}))) == base::at(on_hub, {"spec"});
  if (same_spec && base::at(wanted, {"metadata"}) == base::at(on_hub, {"metadata"}))
    return {Action::none, on_hub, record_holds ? *recorded : digest_of(on_hub)};
  return with_record(Action::update, std::move(wanted), generation_on_hub(on_hub) + (same_spec ? 0 : 1));
}

// A deletion cannot be taken back, and only the site's agent would finish it.
PublishStep replace_step(const Json& on_hub, Json rendered, std::string_view set) {
  for (const auto& finalizer : base::items(on_hub, {"metadata", "finalizers"})) {
    if (base::text(finalizer) == work::kFinalizer) continue;
    base::fail("{} is still being deleted, and waits for the finalizer {}", title_on_hub(on_hub),
               base::printable(base::text(finalizer)));
  }
  if (!has_spec(on_hub)) return {Action::read};
  return as_new(Action::replace, std::move(rendered), set);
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
  const std::string suffix = suffix_for(set);
  for (const auto& [key, made] : works) {
    if (is_held_by(made, set)) held.add(made, suffix);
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
  return !owner.empty() && !kube::is_terminating(on_hub) && (owner == set || sharers_of(on_hub).contains(set));
}

std::string edition_of(const Json& on_hub) {
  return on_hub.is_null() ? "none" : fmt::format("{}/{}", kube::uid_of(on_hub), generation_on_hub(on_hub));
}

release::Digest digest_of(const Json& whole) { return release::Digest::of(release::revision_of(whole)); }

std::uint64_t content_hash(Json& whole) {
  std::uint64_t hash = base::flag(whole, {"spec", "preserveResourcesOnDeletion"}) ? 1 : 0;
  Json* manifests = base::find(whole, {"spec", "workload", "manifests"});
  if (manifests == nullptr || !manifests->is_array()) return hash;
  for (Json& manifest : manifests->get_array()) {
    // The two marks that name the site are set aside meanwhile, which spares a copy of the manifest.
    const std::array marks{base::find(manifest, {"metadata", "labels", work::kPermanentId}),
                           base::find(manifest, {"metadata", "annotations", work::kWorkNamespace})};
    std::array<Json, 2> aside;
    const auto swap_marks = [&] {
      for (std::size_t i = 0; i < marks.size(); ++i) {
        if (marks.at(i) != nullptr) marks.at(i)->swap(aside.at(i));
      }
    };
    swap_marks();
    hash = base::hash_text(std::to_string(hash), base::hash_json(manifest));
    swap_marks();
  }
  return hash;
}

void make_member(Json& rendered, std::string_view set, std::string_view wanted_after) {
  // A Work that was exported from a hub still has these.
  for (const auto key : {kPublishedSpec, kSharedBy, kWantedAfter})
    base::erase(rendered, {"metadata", "annotations", key});
  base::erase(rendered, {"metadata", "labels", kPublishedSet});
  mark_as_member(rendered, set, wanted_after);
  round_as_a_hub_does(base::ensure(rendered, {"spec"}));
}

PublishStep publish_step(Json rendered, const Json& on_hub, std::string_view set,
                         const std::optional<release::Digest>& digest) {
  if (on_hub.is_null()) return as_new(Action::create, std::move(rendered), set);
  const auto owner = kube::label(on_hub, kPublishedSet);
  if (owner.empty())
    base::fail("{} was not made by worksync publish; delete it, or leave its template out", title_on_hub(on_hub));
  if (kube::is_terminating(on_hub)) return replace_step(on_hub, std::move(rendered), set);
  if (owner == set) return update_step(on_hub, std::move(rendered), digest);
  // No site reads a binding, so one serves all the sets that have the Namespace.
  if (!is_a_work(rendered) && is_for_a_namespace(rendered)) return {Action::none, on_hub};
  base::fail("{} was published with --set {}", title_on_hub(on_hub), base::printable(owner));
}

PublishStep record_step(const Json& stored) {
  PublishStep step{Action::update, stored, digest_of(stored)};
  SpecRecord{SpecRecord::in(stored).hash, generation_on_hub(stored), step.digest.hex()}.write_to(step.object);
  if (kube::annotation(step.object, kPublishedSpec) == kube::annotation(stored, kPublishedSpec))
    step.action = Action::none;
  return step;
}

PublishStep stay_step(const Json& on_hub, std::string_view set, std::string_view wanted_after) {
  if (!is_held_by(on_hub, set)) return {};
  Json member = on_hub;
  mark_as_member(member, set, wanted_after);
  const bool is_marked = base::at(member, {"metadata"}) == base::at(on_hub, {"metadata"});
  if (const auto recorded = recorded_digest(on_hub); recorded && is_marked) return {Action::none, on_hub, *recorded};
  if (!has_spec(on_hub)) return {Action::read};
  if (is_marked) return {Action::none, on_hub, digest_of(on_hub)};
  return with_record(Action::update, std::move(member), generation_on_hub(on_hub));
}

PublishStep prune_step(const Json& on_hub, std::string_view set) {
  if (!is_held_by(on_hub, set)) return {Action::none, on_hub};
  if (!is_shared_beyond(on_hub, set)) return {Action::prune, on_hub};
  return has_spec(on_hub) ? PublishStep{Action::update, without_sharer(on_hub, set)} : PublishStep{Action::read};
}

}  // namespace policy
