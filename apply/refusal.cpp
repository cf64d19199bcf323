#include "apply/refusal.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>
#include <boost/algorithm/string/predicate.hpp>

#include "apply/managed_fields.hpp"

namespace apply {
namespace {

using base::Json;

// Shorter ones, such as port 80, are in too many messages by chance.
constexpr std::size_t kShortestClaim = 4;

// What is in quotes is a user's name or value, and says nothing about the cause.
bool says_any(std::string_view message, std::initializer_list<std::string_view> phrases) {
  std::string unquoted;
  bool quoted = false;
  for (std::size_t i = 0; i < message.size(); ++i) {
    if (message[i] == '"') quoted = !quoted;
    if (!quoted) unquoted += message[i];
    if (quoted && message[i] == '\\') ++i;
  }
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return boost::icontains(unquoted, phrase); });
}

bool is_core(const Json& object, std::string_view kind) {
  return kube::api_version_of(object) == "v1" && kube::kind_of(object) == kind;
}

bool mentions(std::string_view message, std::string_view word) {
  const auto is_part_of_a_name = [&](std::size_t at) {
    return at < message.size() && (std::isalnum(static_cast<unsigned char>(message[at])) != 0 || message[at] == '-');
  };
  for (auto at = message.find(word); at != std::string_view::npos; at = message.find(word, at + 1)) {
    if ((at == 0 || !is_part_of_a_name(at - 1)) && !is_part_of_a_name(at + word.size())) return true;
  }
  return false;
}

// Numbers, addresses and hosts.
void collect_claims(const Json& value, std::set<std::string>& claims) {
  for (const auto& field : base::fields(value)) collect_claims(field.value(), claims);
  for (const auto& entry : base::items(value)) collect_claims(entry, claims);
  const std::string text = value.is_number() ? base::to_json(value) : std::string(base::text(value));
  if (text.size() >= kShortestClaim && (value.is_number() || text.find_first_of(".:") != std::string::npos))
    claims.insert(text);
}

std::string headless_refusal(const Json& desired, const Json& live) {
  const bool withdrawn =
      base::text(live, {"spec", "clusterIP"}) == "None" && base::text(desired, {"spec", "clusterIP"}).empty() &&
      base::items(desired, {"spec", "clusterIPs"}).empty() && base::text(desired, {"spec", "type"}) != "ExternalName" &&
      FieldOwners(live).field("spec").field("clusterIP").writer() != Writer::nobody;
  return withdrawn ? "spec.clusterIP is immutable, so the Service would stay headless" : "";
}

std::string binding_refusal(const Json& desired, const Json& live) {
  const Json& bound = base::at(live, {"spec", "claimRef"});
  const auto phase = base::text(live, {"status", "phase"});
  if (base::text(bound, {"uid"}).empty() || phase == "Released" || phase == "Failed") return {};
  const bool moves = std::ranges::any_of(std::array{"namespace", "name", "uid"}, [&](std::string_view part) {
    const auto stated = base::text(desired, {"spec", "claimRef", part});
    return !stated.empty() && stated != base::text(bound, {part});
  });
  if (!moves) return {};
  return fmt::format("spec.claimRef is left alone: the volume is bound to the claim {}/{}, which would lose its data",
                     base::text(bound, {"namespace"}), base::text(bound, {"name"}));
}

}  // namespace

bool is_immutable_change(std::string_view message) {
  return says_any(message, {"immutable", "may not change once set", "may not be changed", "cannot change roleRef",
                            "cannot be changed", "pod updates may not", "updates to statefulset spec for fields",
                            "are forbidden to update", "updates to parameters are forbidden",
                            "updates to provisioner are forbidden", "updates to reclaimPolicy are forbidden"});
}

bool is_contention(std::string_view message) {
  return says_any(message, {"exceeded quota", "already", "in use", "conflicts with", "is taken", "belongs to",
                            "must be unique", "claimed by", "used by"});
}

bool is_passing_refusal(std::string_view message) {
  return says_any(message, {"exceeded quota", "status unknown for quota", "is being terminated", "is terminating",
                            "error looking up service account"});
}

bool is_blocked_by(const Manifest& manifest, const Json& other, std::string_view message) {
  const auto key = kube::ObjectKey::of(other);
  const bool same_kind = key.group == manifest.key.group && key.kind == manifest.key.kind;
  if (!is_contention(message) || key == manifest.key) return false;
  if (says_any(message, {"exceeded quota"})) return same_kind && key.ns == manifest.key.ns;
  const bool is_named = key.name != manifest.key.name && key.name != manifest.key.ns && mentions(message, key.name);
  if (is_named && (same_kind || boost::icontains(message, key.kind))) return true;
  std::set<std::string> wanted;
  std::set<std::string> held;
  collect_claims(base::at(manifest.object, {"spec"}), wanted);
  collect_claims(base::at(other, {"spec"}), held);
  return same_kind && std::ranges::any_of(wanted, [&](const std::string& claim) {
           return held.contains(claim) && mentions(message, claim);
         });
}

std::string silent_refusal(const Json& desired, const Json& live) {
  if (is_core(live, "Service")) return headless_refusal(desired, live);
  return is_core(live, "PersistentVolume") ? binding_refusal(desired, live) : "";
}

std::string why_never_recreated(const Json& live) {
  const auto key = kube::ObjectKey::of(live);
  if (is_core(live, "PersistentVolumeClaim") || is_core(live, "PersistentVolume") || is_core(live, "Namespace") ||
      (key.group == "apiextensions.k8s.io" && key.kind == "CustomResourceDefinition")) {
    return fmt::format("a {} is never deleted to make way, since data would go with it", key.kind);
  }
  if (base::text(live, {"spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"}) == "Delete")
    return fmt::format("a {} whose claims are deleted with it is never deleted to make way", key.kind);
  return {};
}

Json without_allocations(Json object) {
  if (!is_core(object, "Service")) return object;
  base::erase(object, {"spec", "healthCheckNodePort"});
  if (base::text(object, {"spec", "clusterIP"}) != "None") {
    base::erase(object, {"spec", "clusterIP"});
    base::erase(object, {"spec", "clusterIPs"});
  }
  if (Json* ports = base::find(object, {"spec", "ports"}); ports != nullptr && ports->is_array()) {
    for (Json& port : ports->get_array()) base::erase(port, {"nodePort"});
  }
  return object;
}

}  // namespace apply
