#include "apply/managed_fields.hpp"

#include <algorithm>
#include <unordered_map>

#include "kube/object.hpp"
#include "work/keys.hpp"

namespace apply {
namespace {

using base::Json;
using base::Object;

const base::Array& managers_of(const Json& object) { return base::items(object, {"metadata", "managedFields"}); }

// What karmada-agent wrote came from the same hub.
bool is_our_manager(const Json& entry) {
  const auto name = base::text(entry, {"manager"});
  return (name == kFieldManager || name == "karmada-agent") && base::text(entry, {"subresource"}).empty();
}

bool is_status_manager(const Json& entry) { return base::text(entry, {"subresource"}) == "status"; }

// A step such as `k:{"name":"web"}` or `v:"a"` holds JSON. Null for any other.
Json entry_step(std::string_view step) {
  return step.starts_with("k:") || step.starts_with("v:") ? base::parse_json_or_null(step.substr(2)) : Json();
}

void unite(Json& fields, const Json& more) {
  if (!fields.is_object()) fields.emplace_object();
  for (const auto& field : base::fields(more)) unite(base::ensure(fields, {field.key()}), field.value());
}

}  // namespace

FieldOwners::FieldOwners(const Json& object) : tracked_(true) {
  for (const auto& entry : managers_of(object)) {
    const Object& fields = base::fields(entry, {"fieldsV1"});
    if (fields.empty() || is_status_manager(entry)) continue;
    // Another version may keep the same thing elsewhere, where it would seem to be nobody's.
    tracked_ &= base::text(entry, {"apiVersion"}) == kube::api_version_of(object);
    claims_.push_back({.node = &fields, .ours = is_our_manager(entry), .inherited = false});
  }
  // Some client always wrote the id. If none is on record, the server has dropped that client's entry.
  const bool lost_an_entry = !kube::label(object, work::kPermanentId).empty() &&
                             field("metadata").field("labels").field(work::kPermanentId).claims_.empty();
  if (claims_.empty() || lost_an_entry) tracked_ = false;
}

FieldOwners FieldOwners::field(std::string_view key) const {
  FieldOwners below;
  below.tracked_ = tracked_;
  if (claims_.empty()) return below;
  const std::string step = std::string("f:").append(key);
  // A manager who has lost all of its keys looks like one who owns the map whole. Another's keys tell the two apart.
  const bool is_whole = is_leaf();
  for (const Claim& claim : claims_) {
    if (is_whole) {
      below.claims_.push_back({.node = claim.node, .ours = claim.ours, .inherited = true});
    } else if (const Json* node = claim.node->if_contains(step)) {
      below.claims_.push_back({.node = &base::fields(*node), .ours = claim.ours, .inherited = false});
    }
  }
  return below;
}

std::vector<std::string> FieldOwners::list_keys() const {
  std::vector<std::string> keys;
  for (const Claim& claim : claims_) {
    for (const auto& step : *claim.node) {
      if (!std::string_view(step.key()).starts_with("k:")) continue;
      const Json parsed = entry_step(step.key());
      for (const auto& key : base::fields(parsed)) keys.emplace_back(key.key());
      return keys;
    }
  }
  return keys;
}

std::vector<FieldOwners> FieldOwners::entries(const base::Array& list) const {
  FieldOwners whole;
  whole.tracked_ = tracked_;
  std::unordered_multimap<std::uint64_t, Claim> by_identity;
  for (const Claim& claim : claims_) {
    if (is_leaf()) whole.claims_.push_back({.node = claim.node, .ours = claim.ours, .inherited = true});
    for (const auto& step : *claim.node) {
      if (step.key() == ".") continue;
      by_identity.emplace(base::hash_json(entry_step(step.key())),
                          Claim{.node = &base::fields(step.value()), .ours = claim.ours, .inherited = false});
    }
  }
  std::vector<FieldOwners> all(list.size(), whole);
  if (by_identity.empty()) return all;
  const auto keys = list_keys();
  for (std::size_t i = 0; i < list.size(); ++i) {
    Json identity = keys.empty() ? list[i] : Json();
    for (const auto& key : keys) base::ensure(identity, {key}) = base::at(list[i], {key});
    for (auto [claim, last] = by_identity.equal_range(base::hash_json(identity)); claim != last; ++claim)
      all[i].claims_.push_back(claim->second);
  }
  return all;
}

bool FieldOwners::made_by_others() const {
  return std::ranges::any_of(claims_, [](const Claim& claim) {
    return !claim.ours && !claim.inherited && (claim.node->empty() || claim.node->contains("."));
  });
}

Writer FieldOwners::writer() const {
  if (claims_.empty()) return tracked_ ? Writer::nobody : Writer::others;
  const bool has_ours = std::ranges::any_of(claims_, &Claim::ours);
  const bool has_only_ours = std::ranges::all_of(claims_, &Claim::ours);
  return has_only_ours || (has_ours && !is_inside_leaf() && !made_by_others()) ? Writer::us : Writer::others;
}

bool FieldOwners::is_leaf() const {
  return !claims_.empty() && std::ranges::all_of(claims_, [](const Claim& claim) { return claim.node->empty(); });
}

bool FieldOwners::is_inside_leaf() const { return !claims_.empty() && std::ranges::all_of(claims_, &Claim::inherited); }

bool has_only_our_writes(const Json& object) {
  return std::ranges::all_of(managers_of(object),
                             [](const Json& entry) { return is_our_manager(entry) || is_status_manager(entry); });
}

bool has_our_updates(const Json& object) {
  return std::ranges::any_of(managers_of(object), [](const Json& entry) {
    return is_our_manager(entry) && base::text(entry, {"operation"}) == "Update";
  });
}

base::Array with_updates_as_apply(const Json& object) {
  base::Array entries;
  Object applied{{"manager", kFieldManager},
                 {"operation", "Apply"},
                 {"apiVersion", kube::api_version_of(object)},
                 {"fieldsType", "FieldsV1"}};
  for (const auto& entry : managers_of(object)) {
    if (!is_our_manager(entry)) {
      entries.push_back(entry);
      continue;
    }
    unite(applied["fieldsV1"], base::at(entry, {"fieldsV1"}));
    if (const Json* time = base::find(entry, {"time"})) applied["time"] = *time;
  }
  entries.emplace_back(std::move(applied));
  return entries;
}

}  // namespace apply
