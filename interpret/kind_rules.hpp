#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "kube/json.hpp"

// The rules that are compiled in.
namespace interpret {

// Told which fields the member owns. A kind names them once, so that what an update keeps and what drift detection
// leaves out cannot disagree.
class Keeper {
 public:
  virtual ~Keeper() = default;
  // The member's value, if it has one that is not "".
  virtual void if_set(kube::Path path) = 0;
  // The member's value, or its lack of one.
  virtual void as_it_is(kube::Path path) = 0;
  // Of a top-level list, the member's entries with a name that the manifest does not have.
  virtual void added_entries(std::string_view list) = 0;
  // One field, as it is, of each container in this list of a Pod's spec.
  virtual void of_containers(std::string_view list, std::string_view field) = 0;
};

// Healthy or not. Empty if that cannot be told.
using Verdict = std::optional<bool>;

// A rule left out has the default: nothing retained, the whole status, always healthy.
struct KindRules {
  std::string_view api_version;
  std::string_view kind;
  void (*retained)(Keeper& keep, const kube::Json& desired, const kube::Json& live) = nullptr;
  kube::Json (*status)(const kube::Json& live) = nullptr;
  Verdict (*healthy)(const kube::Json& live) = nullptr;
};

// Null if the kind has no rules.
const KindRules* kubernetes_rules(std::string_view api_version, std::string_view kind);
const KindRules* third_party_rules(std::string_view api_version, std::string_view kind);
const KindRules* find_kind(std::span<const KindRules> table, std::string_view api_version, std::string_view kind);

void copy_retained(const KindRules& rules, kube::Json& desired, const kube::Json& live);
void drop_retained(const KindRules& rules, kube::Json& live, const kube::Json& desired);

// Adds the object's generation and that of its template, from which the hub tells that a rollout has arrived.
void add_generations(kube::Object& status, const kube::Json& live);

}  // namespace interpret
