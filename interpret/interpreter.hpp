#pragma once

#include <cstdint>
#include <string>

#include "base/async.hpp"
#include "base/json.hpp"
#include "interpret/retained.hpp"
#include "interpret/rule_book.hpp"

namespace interpret {

enum class Health : std::uint8_t { healthy, unhealthy, unknown };

// What the hub is told about a live object.
struct Reflection {
  // Null if there is none.
  base::Json status;
  Health health = Health::unknown;
  // Why a rule failed, or empty.
  std::string status_error;
  std::string health_error;
};

// The scripts and webhooks to use. Each part is plain JSON, so it can be stored and given again after a restart.
struct Configuration {
  // {customizations: {NAME: spec}, webhooks: {NAME: [webhook]}, services: {"NAMESPACE/NAME": spec}}
  base::Json hub;
  // {NAME: spec}
  base::Json local;
  // Karmada's ResourceQuotaEstimate gate.
  bool with_priority_class = false;
};

// The per-kind rules. For each operation the first of these that covers the kind answers alone: a local customization,
// one from the hub, a webhook, the built-in rule. Objects passed in have `apiVersion` and `kind`.
class Interpreter {
 public:
  // Calls under way finish with the rules that they began with.
  void configure(const Configuration& configuration);

  // `desired` as the kind's Retain script or webhook leaves it, if there is one. Throws base::Error, which fails the
  // update.
  base::Task<base::Json> retain(base::Json desired, const base::Json& live);
  [[nodiscard]] bool has_retain_rule(const base::Json& desired) const;
  // What the built-in rule retains. Nothing if a script or a webhook takes its place.
  [[nodiscard]] RetainedFields retained_fields(const base::Json& desired, const base::Json& live) const;

  base::Task<Reflection> reflect(const base::Json& live);

  // Changes whenever the rules for this kind do, and is the same after a restart if they are. 0: only built-in rules.
  [[nodiscard]] std::uint64_t revision(std::string_view api_version, std::string_view kind) const;

 private:
  RuleBook book_;
};

}  // namespace interpret
