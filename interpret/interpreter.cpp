#include "interpret/interpreter.hpp"

#include "interpret/kind_rules.hpp"
#include "interpret/webhook.hpp"
#include "kube/object.hpp"
#include "kube/watch.hpp"

namespace interpret {
namespace {

using base::Json;

// Null, with the cause in `error`, if the rule fails.
base::Task<Json> reflect_by(std::shared_ptr<Rule> rule, Operation operation, const Json& live, std::string& error) {
  try {
    const Question question{.operation = operation, .object = &live};
    Json answer = co_await rule->ask(question);
    if (operation == Operation::status && !answer.is_object()) base::fail("the status rule gave a list, not a map");
    co_return answer;
  } catch (const base::Error& failure) {
    error = failure.what();
  }
  co_return nullptr;
}

}  // namespace

// A rule that has not changed is kept, with what it has learnt.
void Interpreter::configure(const Configuration& configuration) {
  const auto old_scripts = std::exchange(scripts_, {});
  const auto old_webhooks = std::exchange(webhooks_, {});
  add_scripts(configuration.local, "local customization", configuration.with_priority_class, old_scripts);
  add_scripts(base::at(configuration.hub, {"customizations"}), "customization", configuration.with_priority_class,
              old_scripts);
  for (const auto& [owner, hooks] : base::fields(configuration.hub, {"webhooks"})) {
    for (const auto& hook : base::items(hooks)) {
      const auto name = fmt::format("{}/{}", std::string_view(owner), base::text(hook, {"name"}));
      const base::Json& service = base::at(configuration.hub, {"services", service_of(hook)});
      const auto hash = base::hash_text(name, base::hash_json(hook) + 3 * base::hash_json(service));
      const auto old = old_webhooks.find(name);
      const bool same = old != old_webhooks.end() && old->second.second.hash == hash;
      webhooks_.try_emplace(name, hook, same ? old->second.second : Entry{webhook_rule(name, hook, service), hash});
    }
  }
}

// The first script for an operation wins, in order of name.
void Interpreter::add_scripts(const base::Json& specs, std::string_view origin, bool with_priority_class,
                              const Scripts& before) {
  std::map<std::string_view, const base::Json*> by_name;
  for (const auto& each : base::fields(specs)) by_name[each.key()] = &each.value();
  for (const auto& [name, spec] : by_name) {
    for (const Operation operation : kOperations) {
      const auto source = base::text(*spec, {"customizations", names_of(operation).customization, "luaScript"});
      const std::tuple key(operation, std::string(base::text(*spec, {"target", "apiVersion"})),
                           std::string(base::text(*spec, {"target", "kind"})));
      if (source.empty() || scripts_.contains(key)) continue;
      const auto label = fmt::format("{} {}", origin, name);
      const auto hash = base::hash_text(source, base::hash_text(label, with_priority_class ? 1 : 0));
      const auto old = before.find(key);
      const bool same = old != before.end() && old->second.hash == hash;
      scripts_[key] = same ? old->second : Entry{script_rule(label, std::string(source), with_priority_class), hash};
    }
  }
}

Interpreter::Entry Interpreter::find(Operation operation, std::string_view api_version, std::string_view kind) const {
  if (const auto script = scripts_.find(std::tuple(operation, api_version, kind)); script != scripts_.end()) {
    return script->second;
  }
  for (const auto& [name, webhook] : webhooks_) {
    if (webhook_covers(webhook.first, operation, api_version, kind)) return webhook.second;
  }
  return {};
}

std::shared_ptr<Rule> Interpreter::rule_for(Operation operation, const Json& object) const {
  return find(operation, kube::api_version_of(object), kube::kind_of(object)).rule;
}

base::Task<Json> Interpreter::retain(Json desired, const Json& live) {
  const auto rule = rule_for(Operation::retain, desired);
  if (!rule) co_return desired;
  const Question question{.operation = Operation::retain, .object = &desired, .observed = &live};
  Json retained = co_await rule->ask(question);
  if (kube::api_version_of(retained) != kube::api_version_of(desired) ||
      kube::ObjectKey::of(retained) != kube::ObjectKey::of(desired)) {
    base::fail("the Retain rule changed the object's apiVersion, kind, namespace or name");
  }
  // These make the write fail if the object has changed since its owner was checked.
  for (const std::string_view key : {"resourceVersion", "uid"}) {
    if (const Json* value = base::find(desired, {"metadata", key})) base::ensure(retained, {"metadata", key}) = *value;
  }
  co_return retained;
}

bool Interpreter::has_retain_rule(const Json& desired) const { return rule_for(Operation::retain, desired) != nullptr; }

RetainedFields Interpreter::retained_fields(const Json& desired, const Json& live) const {
  const auto built_in = built_in_rules(desired).retained;
  return built_in != nullptr && !has_retain_rule(desired) ? built_in(desired, live) : RetainedFields();
}

base::Task<Reflection> Interpreter::reflect(const Json& live) {
  const KindRules& built_in = built_in_rules(live);
  Reflection reflection;
  if (auto rule = rule_for(Operation::status, live)) {
    reflection.status = co_await reflect_by(std::move(rule), Operation::status, live, reflection.status_error);
  } else {
    reflection.status = built_in.status != nullptr ? built_in.status(live) : kube::keep(base::at(live, {"status"}));
  }
  Verdict verdict;
  if (auto rule = rule_for(Operation::health, live)) {
    const Json healthy = co_await reflect_by(std::move(rule), Operation::health, live, reflection.health_error);
    if (healthy.is_bool()) verdict = healthy.get_bool();
    reflection.is_users_verdict = verdict.has_value();
  } else {
    verdict = built_in.healthy != nullptr ? built_in.healthy(live) : true;
  }
  if (verdict) reflection.health = *verdict ? Health::healthy : Health::unhealthy;
  co_return reflection;
}

std::uint64_t Interpreter::revision(std::string_view api_version, std::string_view kind) const {
  std::uint64_t revision = 0;
  for (const Operation operation : kOperations) revision = revision * 31 + find(operation, api_version, kind).hash;
  return revision;
}

}  // namespace interpret
