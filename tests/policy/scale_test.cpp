#include <random>

#include "policy/matching.hpp"
#include "tests/policy/writing.hpp"

// What keeps rendering cheap must not change its result.
namespace policy::writing {
namespace {

TEST(Scale, TheIndexFindsWhatTryingEverySelectorFinds) {
  std::mt19937 random(5);
  const auto key = [&] { return fmt::format("k{}", random() % 4); };
  const auto value = [&] { return fmt::format("v{}", random() % 3); };
  const auto requirement = [&] {
    const auto* operation = std::array{"In", "NotIn", "Exists", "DoesNotExist"}.at(random() % 4);
    const auto values = std::string_view(operation).ends_with("In") ? value() + ", " + value() : "";
    return fmt::format("{{key: {}, operator: {}, values: [{}]}}", key(), operation, values);
  };
  const auto some = [&](std::size_t most, const std::function<std::string()>& make) {
    std::string all;
    for (auto count = random() % (most + 1); count > 0; --count) all += make() + ", ";
    return all;
  };
  const auto label = [&] { return key() + ": " + value(); };
  std::string yaml;
  for (int i = 0; i < 100; ++i) {
    yaml += config_map(fmt::format("map-{}", i), "labels: {" + some(4, label) + "}");
    yaml += policy_of("PropagationPolicy", fmt::format("policy-{}", i),
                      "resourceSelectors: [{apiVersion: v1, kind: ConfigMap, labelSelector: {matchLabels: {" +
                          some(2, label) + "}, matchExpressions: [" + some(1, requirement) + requirement() + "]}}]");
  }
  const Input input = Input::from(folder_with(yaml).files);
  SelectorIndex index;
  for (const auto& each : input.propagations) index.add(each);
  for (const auto& source : input.templates) {
    std::vector<std::size_t> wanted;
    for (std::size_t i = 0; i < input.propagations.size(); ++i) {
      const Json& selector = base::items(input.propagations[i].object, {"spec", "resourceSelectors"}).at(0);
      if (kube::Selector::from(base::at(selector, {"labelSelector"})).matches_labels_of(source.object))
        wanted.push_back(i);
    }
    std::vector<std::size_t> found;
    std::ranges::transform(index.matches(source.object), std::back_inserter(found), &Match::policy);
    ASSERT_EQ(found, wanted) << source.title();
  }
}

TEST(Scale, ASiteRendersForItselfWhatAHubRendersForIt) {
  const std::vector<std::string> names{"east", "north", "west"};
  std::string fleet;
  std::vector<Json> clusters;
  for (const auto& name : names) {
    fleet += cluster(name);
    clusters.push_back(parsed(cluster(name)));
  }
  for (const char* placement :
       {"{}", "{clusterAffinity: {exclude: [north]}}", "{replicaScheduling: {replicaSchedulingType: Divided}}"}) {
    for (const int replicas : {1, 2, 7}) {
      const std::string yaml = fleet + deployment(replicas) + spread(fmt::format("placement: {}", placement));
      std::vector<Json> by_sites;
      for (const auto& name : names) std::ranges::copy(rendered(yaml, name).works, std::back_inserter(by_sites));
      const Input input = Input::from(folder_with(yaml).files);
      HubRenderer hub(input, clusters, {});
      std::vector<Json> by_hub;
      for (const auto& each : hub.clusters())
        std::ranges::copy(drained(hub.works(each, {})), std::back_inserter(by_hub));
      EXPECT_EQ(by_sites, by_hub) << yaml;
    }
  }
}

}  // namespace
}  // namespace policy::writing
