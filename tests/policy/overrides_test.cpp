#include <random>

#include "base/json_patch.hpp"
#include "policy/embedded.hpp"
#include "policy/image.hpp"
#include "tests/policy/writing.hpp"

namespace policy::writing {
namespace {

constexpr std::array kOverrideKinds{"OverridePolicy", "ClusterOverridePolicy"};

TEST(Overrides, LabelsOfBothKindsOfPolicySurviveEachOtherEvenWithANullAmongThem) {
  for (const int first : {0, 1}) {
    const Json manifest = manifest_from(
        config_map("a", "labels: {own: kept}") + spread() +
        overriding("plaintext: [{operator: add, path: /metadata/labels/x.example~1blank, value: null}]",
                   kOverrideKinds[first]) +
        overriding("labelsOverrider: [{operator: add, value: {site: north}}]", kOverrideKinds[1 - first]));
    EXPECT_EQ(kube::label(manifest, "own"), "kept");
    EXPECT_EQ(kube::label(manifest, "site"), "north");
    EXPECT_EQ(base::at(manifest, {"metadata", "labels", "x.example/blank"}), Json(""));
    EXPECT_NE(kube::label(manifest, "propagationpolicy.karmada.io/permanent-id"), "");
  }
}

TEST(Overrides, AnEmptyNullOrAbsentSelectorListMatchesEverything) {
  for (const auto* kind : kOverrideKinds) {
    for (const std::string selectors : {"", "resourceSelectors: [], ", "resourceSelectors: null, "}) {
      const auto policy =
          policy_of(kind, "p", selectors + "overriders: {labelsOverrider: [{operator: add, value: {k: v}}]}");
      EXPECT_EQ(kube::label(manifest_from(config_map("a") + spread() + policy), "k"), "v") << kind << selectors;
    }
  }
}

// A random overrider that names one label, and what it does to a plain map.
std::string random_label_overrider(std::mt19937& random, std::map<std::string, std::string>& model) {
  const std::string key = fmt::format("x.example/k{}", random() % 6);
  const std::string value = fmt::format("v{}", random() % 100);
  const std::string path = "/metadata/labels" + base::pointer_step(key);
  switch (random() % 6) {
    case 0:
      model[key] = value;
      return fmt::format("labelsOverrider: [{{operator: add, value: {{{}: {}}}}}]", key, value);
    case 1:
      if (model.contains(key)) model[key] = value;
      return fmt::format("labelsOverrider: [{{operator: replace, value: {{{}: {}}}}}]", key, value);
    case 2:
      model.erase(key);
      return fmt::format("labelsOverrider: [{{operator: remove, value: {{{}: any}}}}]", key);
    case 3:
      model[key] = "";
      return fmt::format("plaintext: [{{operator: add, path: {}, value: null}}]", path);
    case 4:
      model[key] = value;
      return fmt::format("plaintext: [{{operator: add, path: {}, value: {}}}]", path, value);
    default:
      return fmt::format("annotationsOverrider: [{{operator: remove, value: {{{}: any}}}}]", key);
  }
}

TEST(Overrides, NoneLosesALabelThatItDoesNotName) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::map<std::string, std::string> model{{"own", "kept"}, {"x.example/k0", "first"}, {"x.example/k1", ""}};
    std::vector<std::string> documents{config_map("a", "labels: {own: kept, x.example/k0: first, x.example/k1: null}"),
                                       spread()};
    for (const auto* kind : {"ClusterOverridePolicy", "OverridePolicy"}) {
      for (unsigned i = 0, count = random() % 5; i < count; ++i) {
        documents.push_back(overriding(random_label_overrider(random, model), kind, fmt::format("p{}", i)));
      }
    }
    std::ranges::shuffle(documents, random);
    const Json manifest = manifest_from(fmt::to_string(fmt::join(documents, "")));
    std::map<std::string, std::string> labels;
    std::size_t karmadas = 0;
    for (const auto& label : base::fields(manifest, {"metadata", "labels"})) {
      if (label.key().find("karmada.io/") != std::string_view::npos) {
        ++karmadas;
      } else {
        labels.emplace(label.key(), label.value().as_string());
      }
    }
    ASSERT_EQ(labels, model) << "seed " << seed;
    ASSERT_EQ(karmadas, 4U) << "seed " << seed;
  }
}

TEST(Overrides, RunClusterWideFirstThenByRisingExactnessThenByName) {
  const auto appending = [](std::string_view kind, std::string_view name, std::string_view selector) {
    return policy_of(kind, name,
                     fmt::format("resourceSelectors: [{{apiVersion: apps/v1, kind: Deployment, {}}}], overriders: "
                                 "{{argsOverrider: [{{containerName: main, operator: add, value: [{}]}}], "
                                 "labelsOverrider: [{{operator: add, value: {{{}: ran}}}}]}}",
                                 selector, name, name));
  };
  const Json manifest = manifest_from(deployment(1) + spread() + appending("OverridePolicy", "a", "name: web") +
                                      appending("OverridePolicy", "d", "") +
                                      appending("OverridePolicy", "b", "labelSelector: {matchLabels: {z: ran}}") +
                                      appending("OverridePolicy", "c", "") +
                                      appending("OverridePolicy", "late", "labelSelector: {matchLabels: {c: ran}}") +
                                      appending("ClusterOverridePolicy", "z", "name: web"));
  EXPECT_EQ(*base::find_at(manifest, {"spec", "template", "spec", "containers", "0", "args"}),
            parsed("[z, c, d, b, a]"));
}

TEST(Overrides, AFailureNamesFileLinePolicyPathAndCluster) {
  EXPECT_EQ(refusal(config_map("a") + spread() + overriding("plaintext: [{operator: remove, path: /data/none}]")),
            "in.yaml:6: OverridePolicy shop/change: spec.overrideRules[0].overriders.plaintext[0]: failed on ConfigMap "
            "shop/a: cannot remove /data/none: there is nothing at that path (for the cluster east)");
  EXPECT_THAT(refusal(config_map("a") + spread() +
                      overriding("plaintext: [{operator: add, path: /metadata/labels/n, value: 1}]")),
              HasSubstr("must be a string"));
}

TEST(Overrides, ChangeOnePartOfAnImage) {
  const std::string digest = "sha256:" + std::string(64, 'a');
  const std::vector<std::array<std::string, 5>> cases = {
      {"nginx", "Registry", "replace", "mirror:5000", "mirror:5000/nginx"},
      {"library/nginx:1", "Registry", "add", "m.example", "m.example/library/nginx:1"},
      {"localhost/a/b:1", "Registry", "remove", "", "a/b:1"},
      {"[::1]:5000/a__b:1", "Repository", "add", "-debug", "[::1]:5000/a__b-debug:1"},
      {"a:1", "Tag", "replace", digest, "a@" + digest},
      {"a@" + digest, "Tag", "replace", "2", "a:2"},
      {"a:1@" + digest, "Tag", "add", "-slim", "a:1-slim"},
      {"a:1@" + digest, "Registry", "replace", "m.example", "m.example/a:1@" + digest},
      {"a:1@" + digest, "Repository", "replace", "b", "b:1@" + digest},
      {"a:1@" + digest, "Tag", "replace", "1", "a:1@" + digest},
      {"a:1", "Tag", "replace", "2@" + digest, "a:2@" + digest},
      {"a", "Tag", "add", "-rc1", "a"},
      {"r.example:80/a:1", "Tag", "remove", "", "r.example:80/a"},
  };
  for (const auto& [image, part, operation, value, result] : cases) {
    EXPECT_EQ(override_image(image, part, operation, value), result);
  }
  const std::vector<std::array<std::string, 4>> impossible = {{"a:1", "Tag", "replace", "not a tag"},
                                                              {"a:1", "Tag", "replace", ""},
                                                              {"a:1", "Tag", "add", "+b"},
                                                              {"a@" + digest, "Tag", "add", "-slim"},
                                                              {"a:1", "Registry", "replace", "https://m.example"},
                                                              {"a:1", "Registry", "replace", "m.example/"},
                                                              {"a:1", "Repository", "remove", ""}};
  for (const auto& [image, part, operation, value] : impossible) {
    EXPECT_THROW(override_image(image, part, operation, value), base::Error) << part << " " << value;
  }
  for (const auto* image : {"", "Upper", "a:", "a//b", "a@sha256:12", "a b", "${IMAGE}", "a/"}) {
    EXPECT_THROW(override_image(image, "Tag", "remove", ""), base::Error) << image;
  }
}

TEST(Overrides, LeaveTheRestOfAnEmbeddedDocumentAsItMeant) {
  const Json add = parsed("[{operator: add, subPath: /new, value: {b: '<', a: 1}}]");
  EXPECT_EQ(patch_embedded_json(R"({"z": 1.0, "big": 123456789012345678901234, "s": "1\"2"})", add.as_array()),
            R"({"z":1.0,"big":123456789012345678901234,"s":"1\"2","new":{"a":1,"b":"\u003c"}})");
  EXPECT_EQ(patch_embedded_yaml("z: '010' # why\n", add.as_array()), "new:\n  a: 1\n  b: <\nz: \"010\"\n");
  EXPECT_THROW(patch_embedded_yaml("a: 1\n---\nb: 2\n", add.as_array()), base::Error);
}

TEST(Explanation, TellsTheChoiceAndEachChangeButNoSecretValue) {
  const auto input = Input::from(
      folder_with(
          object("v1", "Secret", "name: key, namespace: shop", "data: {k: b2xk}") +
          deployment(1, "imagePullSecrets: [{name: key}]") + spread("propagateDeps: true") +
          spread("priority: 9", "ClusterPropagationPolicy", "wide") +
          policy_of("OverridePolicy", "change",
                    "resourceSelectors: [{apiVersion: v1, kind: Secret}], overrideRules: [{targetCluster: "
                    "{exclude: [east]}, overriders: {}}, {overriders: {labelsOverrider: [{operator: add, value: "
                    "{a: b}}], plaintext: [{operator: replace, path: /data/k, value: bmV3}]}}]"))
          .files);
  Explanation explanation;
  render_for_cluster(input, "east", &explanation);
  EXPECT_THAT(explanation.text(), testing::StartsWith(R"(Secret shop/key (in.yaml:2)
  needed by Deployment shop/web, which is on east
  OverridePolicy shop/change, rule 1 is not for east: it is in exclude
  OverridePolicy shop/change, rule 2
    labelsOverrider
      /metadata/labels: (absent) -> {"a":"b"}
    plaintext
      /data/k: (hidden) -> (hidden)
)"));
  EXPECT_THAT(explanation.text(), HasSubstr(R"(
  chosen by PropagationPolicy shop/all (in.yaml:6)
  not by ClusterPropagationPolicy wide: a namespaced policy goes first
  placed on east, replicas: 1
)"));
}

}  // namespace
}  // namespace policy::writing
