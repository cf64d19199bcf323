#include "apply/manifest.hpp"

#include "base/error.hpp"
#include "tests/apply/works.hpp"

namespace apply {
namespace {

constexpr std::string_view kSoundManifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: sound}}";

std::vector<std::size_t> order_of(const std::vector<std::pair<const char*, const char*>>& types) {
  std::string manifests;
  for (const auto& [api_version, kind] : types) {
    manifests += fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: x}}}},", api_version, kind);
  }
  std::vector<std::size_t> ordinals;
  std::ranges::transform(prepared(manifests), std::back_inserter(ordinals), &Manifest::ordinal);
  return ordinals;
}

TEST(Prepare, WhatOthersNeedComesFirstAndWebhooksLast) {
  EXPECT_THAT(order_of({{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"},
                        {"apps/v1", "Deployment"},
                        {"v1", "Service"},
                        {"rbac.authorization.k8s.io/v1", "RoleBinding"},
                        {"v1", "ServiceAccount"},
                        {"v1", "Namespace"}}),
              ElementsAre(5U, 4U, 3U, 2U, 1U, 0U));
  EXPECT_THAT(order_of({{"example.com/v1", "Widget"}, {"apiextensions.k8s.io/v1", "CustomResourceDefinition"}}),
              ElementsAre(1U, 0U));
}

TEST(Prepare, OtherKindsKeepTheOrderWrittenEvenWithABuiltInKindsName) {
  EXPECT_THAT(order_of({{"batch/v1", "Job"}, {"example.com/v1", "Namespace"}, {"apps/v1", "Deployment"}}),
              ElementsAre(0U, 1U, 2U));
}

TEST(Prepare, AWorkWithoutAListOfManifestsHasNone) {
  for (const char* work : {"{}", "[]", "manifests: text"}) {
    EXPECT_TRUE(prepare(yaml(work), our_work(), nullptr).empty()) << work;
  }
}

TEST(Prepare, StampsWhatTheHubDidNotBeforeItIsCustomized) {
  const auto copy_id = [](Json& object) {
    const std::string id(kube::label(object, "work.karmada.io/permanent-id"));
    base::ensure(object, {"data", "id"}) = id;
    kube::set_annotation(object, "worksync.io/update-strategy", "CreateOnly");
    return std::vector<std::string>{"copy-id"};
  };
  const Manifest manifest = prepared(kSoundManifest, copy_id).at(0);
  EXPECT_EQ(manifest.problem, "");
  EXPECT_EQ(base::text(manifest.object, {"data", "id"}), "our-id");
  EXPECT_EQ(manifest.controls.strategy, Strategy::create_only);
}

TEST(Prepare, ABadManifestIsExplainedAndStopsNoOther) {
  const struct {
    const char* written;
    const char* problem;
    bool identified;
  } cases[] = {
      {"7", "apiVersion", false},
      {"{kind: Pod, metadata: {name: a}}", "apiVersion", false},
      {"{apiVersion: v1, metadata: {name: a}}", "kind", false},
      {"{apiVersion: v1, kind: Pod, metadata: {generateName: a}}", "metadata.name", false},
      {"{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: 7}}", "namespace", false},
      {"{apiVersion: v1, kind: Pod, metadata: {name: ../secrets/a}}", "not a valid name", false},
      {"{apiVersion: v1, kind: Pod, metadata: {name: a, labels: [b]}}", "metadata.labels", true},
      {"{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {worksync.io/keep: maybe}}}", "maybe", true},
  };
  for (const auto& c : cases) {
    const auto manifests = prepared(fmt::format("{}, {}", kSoundManifest, c.written));
    ASSERT_EQ(manifests.size(), 2U) << c.written;
    EXPECT_EQ(manifests[0].problem, "") << c.written;
    EXPECT_THAT(manifests[1].problem, HasSubstr(c.problem)) << c.written;
    EXPECT_EQ(manifests[1].identified, c.identified) << c.written;
    EXPECT_EQ(manifests[1].describe(), c.identified ? "Pod a" : "manifest 1");
  }
}

TEST(Prepare, AFailedCustomizationIsTheManifestsProblem) {
  EXPECT_EQ(
      prepared(kSoundManifest, [](Json&) -> std::vector<std::string> { base::fail("no such path"); }).at(0).problem,
      "no such path");
}

TEST(Prepare, NestingPast256IsRefusedByName) {
  const auto problem_at = [](std::size_t depth) {
    Json manifest = yaml(kSoundManifest);
    base::ensure(manifest, {"deep"}) = base::parse_json(std::string(depth - 1, '[') + std::string(depth - 1, ']'));
    Json work;
    base::ensure(work, {"manifests"}).emplace_array().push_back(manifest);
    return prepare(work, our_work(), nullptr).at(0).problem;
  };
  EXPECT_EQ(problem_at(256), "");
  EXPECT_THAT(problem_at(257), HasSubstr("256"));
}

TEST(Prepare, OnlyAnExportLosesWhatItsClusterAssigned) {
  const auto manifests = prepared(R"(
      {apiVersion: v1, kind: Service, metadata: {name: a, resourceVersion: '7'}, spec: {clusterIP: 10.0.0.9}, status: {}},
      {apiVersion: v1, kind: Service, metadata: {name: b, uid: exported}, spec: {clusterIP: 10.0.0.9}})");
  EXPECT_EQ(base::text(manifests.at(0).object, {"spec", "clusterIP"}), "10.0.0.9");
  EXPECT_EQ(kube::version_of(manifests.at(0).object), "");
  EXPECT_EQ(base::find(manifests.at(0).object, {"status"}), nullptr);
  EXPECT_EQ(base::at(manifests.at(1).object, {"spec"}), yaml("{}"));
  EXPECT_EQ(kube::uid_of(manifests.at(1).object), "");
}

TEST(Prepare, ASecretsStringDataIsFoldedAsTheServerWould) {
  const auto manifests = prepared(R"(
      {apiVersion: v1, kind: Secret, metadata: {name: a}, data: {kept: Zg==, both: Zg==}, stringData: {both: foo}},
      {apiVersion: example.com/v1, kind: Secret, metadata: {name: b}, stringData: {both: foo}})");
  EXPECT_EQ(base::at(manifests.at(0).object, {"data"}), yaml("{kept: Zg==, both: Zm9v}"));
  EXPECT_EQ(base::find(manifests.at(0).object, {"stringData"}), nullptr);
  EXPECT_EQ(base::text(manifests.at(1).object, {"stringData", "both"}), "foo");
}

TEST(Manifest, HasANamespaceJustIfItsKindDoes) {
  const std::vector<std::tuple<const char*, bool, const char*>> cases{
      {"shop", true, "shop"}, {"", true, "default"}, {"shop", false, ""}, {"", false, ""}};
  for (const auto& [written, namespaced, ns] : cases) {
    Manifest manifest = prepared(base::to_json(kube::new_object("example.com/v1", "Widget", written, "a"))).at(0);
    manifest.fit_scope({.namespaced = namespaced});
    EXPECT_EQ(manifest.key.ns, ns);
    EXPECT_EQ(kube::namespace_of(manifest.object), ns);
  }
}

TEST(Prepare, ASecretValueThatIsNotTextIsRefusedWithoutQuotingIt) {
  EXPECT_EQ(prepared("{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {pin: 731}}").at(0).problem,
            "the value of pin in stringData is not text; put it in quotes");
}

TEST(Prepare, ANamePastTheLimitIsRefused) {
  const auto manifests =
      prepared(fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}}}}}", std::string(1025, 'n')));
  EXPECT_THAT(manifests.at(0).problem, testing::HasSubstr("limit of 1024"));
}

}  // namespace
}  // namespace apply
