#include "kube/selector.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/yaml.hpp"

namespace kube {
namespace {

Selector selector_from(std::string_view yaml) { return Selector::from(base::parse_yaml(yaml, "selector").at(0).value); }

TEST(Selector, NeedsEveryRequirementToHold) {
  const base::Object labels{{"tier", "edge"}, {"blank", ""}};
  const std::pair<const char*, bool> cases[] = {
      {"{}", true},
      {"matchLabels: {tier: edge, blank: ''}", true},
      {"matchLabels: {tier: edge, absent: ''}", false},
      {"matchExpressions: [{key: tier, operator: In, values: [core, edge]}]", true},
      {"matchExpressions: [{key: tier, operator: NotIn, values: [edge]}]", false},
      {"matchExpressions: [{key: absent, operator: NotIn, values: [edge]}]", true},
      {"matchExpressions: [{key: blank, operator: Exists}]", true},
      {"matchExpressions: [{key: blank, operator: DoesNotExist}]", false},
  };
  for (const auto& [yaml, matches] : cases) EXPECT_EQ(selector_from(yaml).matches(labels), matches) << yaml;
}

TEST(Selector, RefusesWhatKubernetesRefuses) {
  for (const auto* yaml :
       {"matchLabels: {a b: c}", "matchLabels: {a: 1}", "matchLabels: {a: -b}", "matchLabels: {Example.com/a: b}",
        "matchLabels: {a..b/c: d}", "matchLabels: {a/b/c: d}", "matchExpressions: [{key: a, operator: In}]",
        "matchExpressions: [{key: a, operator: Exists, values: [b]}]",
        "matchExpressions: [{key: a, operator: Gt, values: ['1']}]"}) {
    EXPECT_THROW(selector_from(yaml), base::Error) << yaml;
  }
}

}  // namespace
}  // namespace kube
