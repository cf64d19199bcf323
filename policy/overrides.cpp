#include "policy/overrides.hpp"

namespace policy {
namespace {

std::vector<Rule> read_rules(const Part& spec, Author author) {
  auto written = spec["overrideRules"].items();
  if (written.empty()) {
    written.push_back(spec);
  } else if (spec["targetCluster"].given()) {
    spec["targetCluster"].refuse("cannot be used together with overrideRules; move it into a rule");
  } else if (!read_overriders(spec["overriders"], author).empty()) {
    spec["overriders"].refuse("cannot be used together with overrideRules; move it into a rule");
  }
  std::vector<Rule> rules;
  rules.reserve(written.size());
  for (const auto& rule : written) {
    rules.push_back(
        {rules.size() + 1, ClusterAffinity(rule["targetCluster"]), rule, read_overriders(rule["overriders"], author)});
  }
  return rules;
}

}  // namespace

void Rule::apply(Json& object) const {
  for (const auto& overrider : overriders) overrider.apply(object);
  if (kube::api_version_of(object).empty() || kube::kind_of(object).empty() || kube::name_of(object).empty()) {
    written.refuse("leaves an object without its apiVersion, kind or name");
  }
}

Overrides::Overrides(const std::vector<Source>& policies, Author author) {
  for (const auto& policy : policies) {
    Group& group = kube::namespace_of(policy.object).empty() ? cluster_wide_ : namespaced_;
    group.index.add(policy);
    group.rules.push_back(read_rules(Part(policy)["spec"], author));
  }
}

void Overrides::for_each_rule(const Json& object, const std::function<void(const Rule&)>& visit) const {
  for (const Group* group : {&cluster_wide_, &namespaced_}) {
    // Policies are numbered by name. The most exact policy runs last, and so wins.
    auto matches = group->index.matches(object);
    std::ranges::sort(matches, {}, [](const Match& match) { return std::pair(match.exactness, match.policy); });
    for (const auto& match : matches) {
      for (const auto& rule : group->rules[match.policy]) visit(rule);
    }
  }
}

}  // namespace policy
