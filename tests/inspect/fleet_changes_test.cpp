#include "inspect/fleet_changes.hpp"

#include "tests/policy/writing.hpp"

namespace inspect {
namespace {

using namespace policy::writing;
using base::Json;
using testing::Not;

std::map<std::string, Json> works_at(std::string_view site, const std::string& yaml) {
  std::map<std::string, Json> works;
  if (yaml.empty()) return works;
  for (auto& made : rendered(yaml, site, {.propagate_all = true}).works) works.emplace(kube::name_of(made), made);
  return works;
}

// Each change as "action object: sites", and then its diff.
std::vector<std::string> changes_between(const std::string& before, const std::string& after,
                                         const std::vector<std::string>& sites = {"west", "east", "north"}) {
  FleetChanges changes;
  for (const auto& site : sites) {
    auto old = works_at(site, before);
    auto now = works_at(site, after);
    for (const auto& [name, made] : old) now[name];
    for (const auto& [name, made] : now) {
      if (old[name] != made) changes.add_work(site, old[name], made);
    }
  }
  std::vector<std::string> shown;
  changes.for_each([&](const FleetChanges::Change& change) {
    shown.push_back(
        fmt::format("{} {}: {}\n{}", change.action, change.object, fmt::join(change.sites, " "), change.diff));
  });
  return shown;
}

std::string work_with(std::string_view name, const std::string& manifest, std::string_view spec = "") {
  return object("work.karmada.io/v1alpha1", "Work", fmt::format("name: {}", name),
                fmt::format("spec: {{workload: {{manifests: [{}]}}, {}}}", manifest.substr(4), spec));
}

TEST(FleetChanges, OneEditIsShownOnceAlthoughTheLinesAroundItDiffer) {
  EXPECT_THAT(changes_between(config_map("a", "", "mode: old, site: '${site:name}'"),
                              config_map("a", "", "mode: new, site: '${site:name}'")),
              ElementsAre("update ConfigMap shop/a: east north west\n@@ -1,6 +1,6 @@\n apiVersion: v1\n data:\n"
                          "-  mode: old\n+  mode: new\n   site: east\n kind: ConfigMap\n metadata:\n"));
}

TEST(FleetChanges, EditsThatDifferAreShownApart) {
  const auto values =
      object("worksync.io/v1alpha1", "SiteValues", "name: it", "defaults: {a: x}, sites: {north: {a: z}}");
  EXPECT_THAT(changes_between(config_map("a", "", "it: old"), config_map("a", "", "it: '${site:a}'") + values),
              ElementsAre(testing::AllOf(HasSubstr(": east west\n"), HasSubstr("+  it: x\n")),
                          testing::AllOf(HasSubstr(": north\n"), HasSubstr("+  it: z\n"))));
}

TEST(FleetChanges, PrunesComeLastAndOnceWhateverTheirValues) {
  EXPECT_THAT(changes_between(config_map("a", "", "site: '${site:name}'"), config_map("b")),
              ElementsAre(testing::StartsWith("create ConfigMap shop/b: east north west\n@@ -0,0 "),
                          testing::AllOf(testing::StartsWith("prune ConfigMap shop/a: east north west\n"),
                                         HasSubstr("-  site: east\n"))));
}

TEST(FleetChanges, WhatStaysAtTheSiteIsNoPrune) {
  EXPECT_THAT(changes_between(work_with("one", config_map("a")), work_with("two", config_map("a"))),
              ElementsAre(testing::StartsWith("create ConfigMap shop/a")));
  EXPECT_THAT(changes_between(work_with("one", config_map("a"), "preserveResourcesOnDeletion: true"), ""),
              ElementsAre("release ConfigMap shop/a: east north west\n"));
}

TEST(FleetChanges, ASecretsValuesAreHiddenAlsoWhenAnOverrideGivesThem) {
  const auto version = [](std::string_view word) {
    return object("v1", "Secret", "name: key, namespace: shop",
                  fmt::format("stringData: {{a: 'ledger-{}-${{site:name}}'}}", word)) +
           overriding(fmt::format("plaintext: [{{operator: add, path: /stringData/b, value: ledger-{}}}]", word));
  };
  const auto hides = [](std::string_view action) {
    return ElementsAre(testing::AllOf(testing::StartsWith(fmt::format("{} Secret shop/key: east north west\n", action)),
                                      HasSubstr("***"), Not(HasSubstr("ledger"))));
  };
  EXPECT_THAT(changes_between("", version("old")), hides("create"));
  EXPECT_THAT(changes_between(version("old"), version("new")), hides("update"));
  EXPECT_THAT(changes_between(version("old"), ""), hides("prune"));
}

TEST(FleetChanges, AChangeToOnlyTheWorkIsShown) {
  const auto placing = [](const std::string& spec) {
    return policy_of("PropagationPolicy", "all", "resourceSelectors: [{apiVersion: v1, kind: ConfigMap}], " + spec);
  };
  EXPECT_THAT(
      changes_between(config_map("a") + placing(""), config_map("a") + placing("suspension: {dispatching: true}")),
      ElementsAre(testing::AllOf(testing::StartsWith("update Work a-"), HasSubstr("+  suspendDispatching: true"))));
  EXPECT_THAT(changes_between(config_map("a"), config_map("a") + placing("")),
              ElementsAre(testing::StartsWith("update only the marks of Work a-")));
}

TEST(FleetChanges, DiffsTooLargeForMemoryAreReadBackWhole) {
  const std::string filler(std::size_t{1} << 20, 'x');
  FleetChanges changes;
  for (char site = 'a'; site <= 'j'; ++site) {
    Json made = parsed(work_with("it", config_map("a")));
    base::ensure(base::ensure(made, {"spec", "workload", "manifests"}).get_array()[0], {"data", "it"}) = filler + site;
    changes.add_work(std::string(1, site), nullptr, made);
  }
  std::string whole;
  changes.for_each([&](const FleetChanges::Change& change) {
    if (change.diff.find(fmt::format("+  it: {}{}\n", filler, change.sites.at(0))) != std::string::npos)
      whole += change.sites.at(0);
  });
  EXPECT_EQ(whole, "abcdefghij");
}

}  // namespace
}  // namespace inspect
