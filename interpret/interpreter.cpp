#include "interpret/interpreter.hpp"

#include "interpret/kind_rules.hpp"
#include "kube/object.hpp"
#include "kube/watch.hpp"

namespace interpret {
namespace {

using base::Json;

std::shared_ptr<Rule> rule_for(const RuleBook& book, Operation operation, const Json& object) {
  return book.find(operation, kube::api_version_of(object), kube::kind_of(object)).rule;
}

Health health_of(Verdict verdict) {
  if (!verdict) return Health::unknown;
  return *verdict ? Health::healthy : Health::unhealthy;
}

base::Task<Json> retain_by(std::shared_ptr<Rule> rule, const Json& desired, const Json& live) {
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

void Interpreter::configure(const Configuration& configuration) {
  book_ = RuleBook(configuration.hub, configuration.local, configuration.with_priority_class, book_);
}

base::Task<Json> Interpreter::retain(Json desired, const Json& live) {
  if (auto rule = rule_for(book_, Operation::retain, desired))
    co_return co_await retain_by(std::move(rule), desired, live);
  co_return desired;
}

bool Interpreter::has_retain_rule(const Json& desired) const {
  return rule_for(book_, Operation::retain, desired) != nullptr;
}

RetainedFields Interpreter::retained_fields(const Json& desired, const Json& live) const {
  const auto built_in = built_in_rules(desired).retained;
  return built_in != nullptr && !has_retain_rule(desired) ? built_in(desired, live) : RetainedFields();
}

base::Task<Reflection> Interpreter::reflect(const Json& live) {
  const KindRules& built_in = built_in_rules(live);
  Reflection reflection;
  if (auto rule = rule_for(book_, Operation::status, live)) {
    reflection.status = co_await reflect_by(std::move(rule), Operation::status, live, reflection.status_error);
  } else {
    reflection.status = built_in.status != nullptr ? built_in.status(live) : kube::keep(base::at(live, {"status"}));
  }
  if (auto rule = rule_for(book_, Operation::health, live)) {
    const Json healthy = co_await reflect_by(std::move(rule), Operation::health, live, reflection.health_error);
    if (healthy.is_bool()) reflection.health = health_of(healthy.get_bool());
  } else {
    reflection.health = built_in.healthy != nullptr ? health_of(built_in.healthy(live)) : Health::healthy;
  }
  co_return reflection;
}

std::uint64_t Interpreter::revision(std::string_view api_version, std::string_view kind) const {
  std::uint64_t revision = 0;
  for (const Operation operation : kOperations)
    revision = revision * 31 + book_.find(operation, api_version, kind).hash;
  return revision;
}

}  // namespace interpret
