#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/async.hpp"
#include "base/json.hpp"
#include "interpret/kind_rules.hpp"
#include "interpret/rule.hpp"

namespace interpret {

enum class Health : std::uint8_t { healthy, unhealthy, unknown };

// What the hub is told about a live object.
struct Reflection {
  // Null if there is none.
  base::Json status;
  Health health = Health::unknown;
  // `health` is from a script or a webhook, and not from a built-in rule.
  bool is_users_verdict = false;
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
  struct Entry {
    // Null: the built-in rule applies.
    std::shared_ptr<Rule> rule;
    // Of all that decides its answers.
    std::uint64_t hash = 0;
  };
  using Scripts = std::map<std::tuple<Operation, std::string, std::string>, Entry, std::less<>>;

  void add_scripts(const base::Json& specs, std::string_view origin, bool with_priority_class, const Scripts& before);
  [[nodiscard]] Entry find(Operation operation, std::string_view api_version, std::string_view kind) const;
  [[nodiscard]] std::shared_ptr<Rule> rule_for(Operation operation, const base::Json& object) const;

  Scripts scripts_;
  // By "configuration/webhook".
  std::map<std::string, std::pair<base::Json, Entry>> webhooks_;
};

}  // namespace interpret
