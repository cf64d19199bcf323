#include "apply/controls.hpp"

#include "tests/apply/works.hpp"

namespace apply {
namespace {

Controls controls_for(std::string_view key, const Json& value, std::string_view kind = "ConfigMap") {
  Json manifest = kube::new_object("v1", kind, "shop", "web");
  base::ensure(manifest, {"metadata", "annotations", key}) = value;
  return Controls::of(manifest);
}

TEST(Controls, TheDefaultIsToReplaceAbortAndDelete) {
  const Controls controls = controls_for("unrelated", "true");
  EXPECT_EQ(controls.strategy, Strategy::replace);
  EXPECT_FALSE(controls.overwrite);
  EXPECT_FALSE(controls.keeps());
  EXPECT_TRUE(controls.ignored.empty());
  EXPECT_EQ(controls.problem, "");
}

TEST(Controls, ConflictResolutionIsAbortUnlessItSaysOverwrite) {
  EXPECT_TRUE(controls_for("work.karmada.io/conflict-resolution", "overwrite").overwrite);
  for (const char* other : {"abort", "", "Overwrite", "true"}) {
    const Controls controls = controls_for("work.karmada.io/conflict-resolution", other);
    EXPECT_FALSE(controls.overwrite) << other;
    EXPECT_EQ(controls.problem, "") << other;
  }
}

TEST(Controls, EachStrategyHasItsName) {
  const std::vector<std::pair<const char*, Strategy>> cases{{"Replace", Strategy::replace},
                                                            {"ServerSideApply", Strategy::server_side_apply},
                                                            {"CreateOnly", Strategy::create_only},
                                                            {"ReadOnly", Strategy::read_only}};
  for (const auto& [name, strategy] : cases)
    EXPECT_EQ(controls_for("worksync.io/update-strategy", name).strategy, strategy) << name;
}

TEST(Controls, AnUnreadableValueIsNamedAndKeepsTheObject) {
  const std::vector<std::pair<const char*, const char*>> cases{{"worksync.io/update-strategy", "readonly"},
                                                               {"worksync.io/keep", "yes"},
                                                               {"worksync.io/ignore-fields", "spec.replicas"}};
  for (const auto& [key, value] : cases) {
    const Controls controls = controls_for(key, value);
    EXPECT_THAT(controls.problem, testing::AllOf(HasSubstr(key), HasSubstr(value)));
    EXPECT_TRUE(controls.keeps()) << key;
  }
  EXPECT_NE(controls_for("worksync.io/keep", true).problem, "");
}

TEST(Controls, IgnoredFieldsArePointersBetweenCommas) {
  EXPECT_THAT(controls_for("worksync.io/ignore-fields", "/spec/replicas, /metadata/labels/example.com~1tier,").ignored,
              ElementsAre(ElementsAre("spec", "replicas"), ElementsAre("metadata", "labels", "example.com/tier")));
}

TEST(Controls, ASecretsStringDataIsIgnoredWhereTheServerShowsIt) {
  EXPECT_THAT(controls_for("worksync.io/ignore-fields", "/stringData/token", "Secret").ignored,
              ElementsAre(ElementsAre("data", "token")));
}

TEST(Controls, WhatSaysWhichObjectItIsOrWhoseCannotBeIgnored) {
  for (const char* field : {"/kind", "/apiVersion", "/metadata", "/metadata/name", "/metadata/labels",
                            "/metadata/labels/karmada.io~1managed", "/metadata/labels/work.karmada.io~1permanent-id",
                            "/metadata/annotations/worksync.io~1keep"}) {
    EXPECT_THAT(controls_for("worksync.io/ignore-fields", field).problem, HasSubstr("cannot be ignored")) << field;
  }
}

}  // namespace
}  // namespace apply
