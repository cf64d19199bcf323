#include "interpret/rule_book.hpp"

#include "interpret/webhook.hpp"

namespace interpret {

RuleBook::RuleBook(const kube::Json& hub, const kube::Json& local, bool with_priority_class, const RuleBook& before) {
  add_scripts(local, "local customization", with_priority_class, before);
  add_scripts(kube::at(hub, {"customizations"}), "customization", with_priority_class, before);
  for (const auto& [configuration, hooks] : kube::fields(hub, {"webhooks"})) {
    for (const auto& hook : kube::items(hooks)) {
      const auto name = fmt::format("{}/{}", std::string_view(configuration), kube::text(hook, {"name"}));
      const kube::Json& service = kube::at(hub, {"services", service_of(hook)});
      const auto hash = kube::hash_text(name, kube::hash_json(hook) + 3 * kube::hash_json(service));
      const auto old = before.webhooks_.find(name);
      const bool same = old != before.webhooks_.end() && old->second.second.hash == hash;
      webhooks_.try_emplace(name, hook, same ? old->second.second : Entry{webhook_rule(name, hook, service), hash});
    }
  }
}

// The first script for an operation wins, in order of name.
void RuleBook::add_scripts(const kube::Json& specs, std::string_view origin, bool with_priority_class,
                           const RuleBook& before) {
  std::map<std::string_view, const kube::Json*> by_name;
  for (const auto& each : kube::fields(specs)) by_name[each.key()] = &each.value();
  for (const auto& [name, spec] : by_name) {
    for (const Operation operation : kOperations) {
      const auto source = kube::text(*spec, {"customizations", names_of(operation).customization, "luaScript"});
      const std::tuple key(operation, std::string(kube::text(*spec, {"target", "apiVersion"})),
                           std::string(kube::text(*spec, {"target", "kind"})));
      if (source.empty() || scripts_.contains(key)) continue;
      const auto label = fmt::format("{} {}", origin, name);
      const auto hash = kube::hash_text(source, kube::hash_text(label, with_priority_class ? 1 : 0));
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
