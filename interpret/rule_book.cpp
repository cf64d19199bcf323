#include "interpret/rule_book.hpp"

#include "interpret/webhook.hpp"

namespace interpret {

RuleBook::RuleBook(const base::Json& hub, const base::Json& local, bool with_priority_class, const RuleBook& before) {
  add_scripts(local, "local customization", with_priority_class, before);
  add_scripts(base::at(hub, {"customizations"}), "customization", with_priority_class, before);
  for (const auto& [configuration, hooks] : base::fields(hub, {"webhooks"})) {
    for (const auto& hook : base::items(hooks)) {
      const auto name = fmt::format("{}/{}", std::string_view(configuration), base::text(hook, {"name"}));
      const base::Json& service = base::at(hub, {"services", service_of(hook)});
      const auto hash = base::hash_text(name, base::hash_json(hook) + 3 * base::hash_json(service));
      const auto old = before.webhooks_.find(name);
      const bool same = old != before.webhooks_.end() && old->second.second.hash == hash;
      webhooks_.try_emplace(name, hook, same ? old->second.second : Entry{webhook_rule(name, hook, service), hash});
    }
  }
}

// The first script for an operation wins, in order of name.
void RuleBook::add_scripts(const base::Json& specs, std::string_view origin, bool with_priority_class,
                           const RuleBook& before) {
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
      const auto old = before.scripts_.find(key);
      const bool same = old != before.scripts_.end() && old->second.hash == hash;
      scripts_[key] = same ? old->second : Entry{script_rule(label, std::string(source), with_priority_class), hash};
    }
  }
}

RuleBook::Entry RuleBook::find(Operation operation, std::string_view api_version, std::string_view kind) const {
  if (const auto script = scripts_.find(std::tuple(operation, api_version, kind)); script != scripts_.end()) {
    return script->second;
  }
  for (const auto& [name, webhook] : webhooks_) {
    if (webhook_covers(webhook.first, operation, api_version, kind)) return webhook.second;
  }
  return {};
}

}  // namespace interpret
