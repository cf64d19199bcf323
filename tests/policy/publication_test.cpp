#include "policy/publication.hpp"

#include "policy/sharing.hpp"
#include "tests/policy/writing.hpp"
#include "work/keys.hpp"

namespace policy::writing {
namespace {

using PlannedAction = PublishStep::Action;
using testing::Each;

// Stores what it is sent and counts generations. Like `publish`, it first decides by the metadata alone.
class Publication : public testing::Test {
 protected:
  // For the cluster east: the bindings' steps, then the Works'.
  std::vector<PlannedAction> publish(const std::string& yaml, std::string_view set = "default") {
    const Input input = Input::from(folder_with(yaml).files);
    HubRenderer renderer(input, {parsed(cluster("east"))}, published_ids(hub));
    auto objects = drained(renderer.bindings());
    std::ranges::copy(drained(renderer.works(renderer.clusters()[0], published_ids(hub))), std::back_inserter(objects));
    std::vector<PlannedAction> actions;
    for (const Json& each : objects) {
      Json& stored = hub[kube::ObjectKey::of(each)];
      last = publish_step(each, metadata_of(stored), set);
      reads += last.action == PlannedAction::read ? 1 : 0;
      if (last.action == PlannedAction::read) last = publish_step(each, stored, set);
      actions.push_back(store(stored));
    }
    return actions;
  }

  PlannedAction prune(Json& stored, std::string_view set) {
    last = prune_step(metadata_of(stored), set);
    return store(stored);
  }

  Json& work() { return hub.rbegin()->second; }
  void begin_deletion() { base::ensure(work(), {"metadata", "deletionTimestamp"}) = "2026-01-01T00:00:00Z"; }

  HubObjects hub;
  PublishStep last;
  int reads = 0;

 private:
  static Json metadata_of(Json stored) {
    base::erase(stored, {"spec"});
    return stored;
  }

  PlannedAction store(Json& stored) const {
    if (last.action == PlannedAction::none || last.action == PlannedAction::prune) return last.action;
    const auto before = last.action == PlannedAction::update ? base::integer(stored, {"metadata", "generation"}) : 0;
    const bool raised = before == 0 || base::at(stored, {"spec"}) != base::at(last.object, {"spec"});
    stored = last.object;
    base::ensure(stored, {"metadata", "generation"}) = before + (raised ? 1 : 0);
    return last.action;
  }
};

std::string shop_namespace(std::string_view labels) {
  return object("v1", "Namespace", fmt::format("name: shop, labels: {{{}}}", labels));
}

TEST_F(Publication, MergesLabelsAndKeepsIdsUnderEveryKindOfPolicyAndBinding) {
  const std::string role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: reader");
  const std::pair<std::string, const char*> cases[] = {{config_map("a"), "PropagationPolicy"},
                                                       {config_map("a"), "ClusterPropagationPolicy"},
                                                       {role, "ClusterPropagationPolicy"}};
  for (const auto& [source, kind] : cases) {
    hub.clear();
    publish(source + spread("", kind));
    for (auto& [key, each] : hub) {
      kube::set_label(each, "by-hand", "1");
      kube::set_annotation(each, "note", "1");
      kube::set_label(each, id_label(key.kind), "older-" + key.kind);
    }
    EXPECT_THAT(publish(source + spread("conflictResolution: Overwrite", kind)),
                ElementsAre(PlannedAction::update, PlannedAction::update));
    for (const auto& [key, each] : hub) {
      EXPECT_EQ(kube::label(each, "by-hand"), "1");
      EXPECT_EQ(kube::annotation(each, "note"), "1");
      EXPECT_EQ(kube::label(each, id_label(key.kind)), "older-" + key.kind);
      EXPECT_EQ(kube::label(manifest_in(work()), id_label(key.kind)), "older-" + key.kind);
    }
  }
}

TEST_F(Publication, DropsTheMarksOfAPolicyThatNoLongerApplies) {
  const auto without_history = [this] {
    HubObjects objects = std::exchange(hub, {});
    for (auto& [key, each] : objects) {
      base::erase(each, {"metadata", "generation"});
      base::erase(each, {"metadata", "annotations", kPublishedSpec});
    }
    return objects;
  };
  const std::string next = config_map("a") + spread("", "ClusterPropagationPolicy");
  publish(config_map("a") + spread() + overriding(""));
  publish(next);
  const HubObjects updated = without_history();
  publish(next);
  EXPECT_EQ(updated, without_history());
}

TEST_F(Publication, TellsWhatChangedByTheMetadataAlone) {
  publish(config_map("a") + spread());
  EXPECT_THAT(publish(config_map("a") + spread()), Each(PlannedAction::none));
  EXPECT_THAT(publish(config_map("a", "", "k: v") + spread()), ElementsAre(PlannedAction::none, PlannedAction::update));
  base::erase(work(), {"metadata", "annotations", work::kConflictResolution});
  EXPECT_EQ(publish(config_map("a", "", "k: v") + spread()).back(), PlannedAction::update);
  EXPECT_THAT(publish(config_map("a", "", "k: v") + spread()), Each(PlannedAction::none));
  EXPECT_EQ(reads, 0);
}

TEST_F(Publication, ReadsAWorkThatWasEditedAndPutsItBackIfItDiffers) {
  publish(config_map("a") + spread());
  base::ensure(work(), {"spec", "suspendDispatching"}) = true;
  base::ensure(work(), {"metadata", "generation"}) = 2;
  EXPECT_EQ(publish(config_map("a") + spread()).back(), PlannedAction::update);
  EXPECT_FALSE(base::flag(work(), {"spec", "suspendDispatching"}));

  base::ensure(work(), {"metadata", "generation"}) = 9;
  EXPECT_EQ(publish(config_map("a") + spread()).back(), PlannedAction::none);
  EXPECT_EQ(reads, 2);
}

TEST_F(Publication, NeitherWritesNorPrunesAnotherSetsObject) {
  publish(config_map("c") + spread(), "other");
  EXPECT_THAT(refusal_of([&] { publish(config_map("c") + spread()); }), HasSubstr("--set other"));
  EXPECT_EQ(prune(work(), "default"), PlannedAction::none);
  EXPECT_EQ(prune(work(), "other"), PlannedAction::prune);
}

TEST_F(Publication, ReplacesAPrunedWorkOfAnySetUnderItsId) {
  publish(shop_namespace(""), "other");
  kube::set_label(work(), work::kPermanentId, "older");
  begin_deletion();
  EXPECT_EQ(prune(work(), "other"), PlannedAction::none);
  EXPECT_THAT(publish(shop_namespace("")), ElementsAre(PlannedAction::replace));
  EXPECT_EQ(kube::label(manifest_in(work()), work::kPermanentId), "older");
  EXPECT_EQ(kube::label(work(), kPublishedSet), "default");
  EXPECT_TRUE(last.leftovers.is_null());
}

TEST_F(Publication, DoesNotTakeOffSomebodyElsesFinalizer) {
  publish(config_map("a") + spread());
  begin_deletion();
  base::ensure(work(), {"metadata", "finalizers"}).get_array().emplace_back("example.com/audit");
  EXPECT_THAT(refusal_of([&] { publish(config_map("a") + spread()); }), HasSubstr("finalizer example.com/audit"));
}

TEST_F(Publication, WhatOnlyTheReplacedWorkHadIsStillDeleted) {
  const auto written = [](std::string_view more) {
    return object(
        "work.karmada.io/v1alpha1", "Work", "name: w",
        fmt::format("spec: {{workload: {{manifests: [{{apiVersion: v1, kind: Secret, metadata: {{name: a}}}}, {}]}}}}",
                    more));
  };
  publish(written("{apiVersion: v1, kind: Secret, metadata: {name: b}, stringData: {k: v}}"));
  base::ensure(work(), {"status"}) = parsed(
      "manifestStatuses: [{identifier: {version: v1, kind: Secret, namespace: default, name: a}}, "
      "{identifier: {group: apps, version: v1, kind: Deployment, namespace: shop, name: c}}]");
  begin_deletion();
  publish(written(""));
  EXPECT_THAT(
      base::items(last.leftovers, {"spec", "workload", "manifests"}),
      ElementsAre(kube::new_object("v1", "Secret", "", "b"), kube::new_object("apps/v1", "Deployment", "shop", "c")));
  EXPECT_TRUE(base::flag(last.leftovers, {"spec", "suspendDispatching"}));
  EXPECT_EQ(kube::label(last.leftovers, work::kPermanentId), kube::label(work(), work::kPermanentId));
}

TEST_F(Publication, SetsThatShareANamespaceEachAddToItAndNoneRewritesAnother) {
  const std::string first = shop_namespace("one: '1', both: first");
  const std::string second = shop_namespace("two: '2', both: second");
  publish(second, "b");
  const Json alone = base::at(work(), {"spec"});
  EXPECT_THAT(publish(first, "a"), ElementsAre(PlannedAction::update));
  EXPECT_THAT(last.warnings, ElementsAre(HasSubstr("disagree on both")));
  for (const auto& [key, value] : {std::pair("one", "1"), std::pair("two", "2"), std::pair("both", "first")})
    EXPECT_EQ(kube::label(manifest_in(work()), key), value);
  EXPECT_THAT(publish(second, "b"), ElementsAre(PlannedAction::none));
  EXPECT_THAT(publish(first, "a"), ElementsAre(PlannedAction::none));

  EXPECT_EQ(prune(work(), "a"), PlannedAction::update);
  EXPECT_EQ(base::at(work(), {"spec"}), alone);
  EXPECT_THAT(publish(second, "b"), ElementsAre(PlannedAction::none));
  EXPECT_EQ(prune(work(), "b"), PlannedAction::prune);
}

TEST_F(Publication, ASharedNamespaceAndItsBindingPassOnWhenTheirFirstSetDropsThem) {
  const std::string placed =
      shop_namespace("namespace.karmada.io/skip-auto-propagation: 'true'") +
      policy_of("ClusterPropagationPolicy", "p", "resourceSelectors: [{apiVersion: v1, kind: Namespace}]");
  for (const char* set : {"a", "b", "c"}) publish(placed, set);
  ASSERT_EQ(hub.size(), 2U);
  for (auto& [key, each] : hub) {
    EXPECT_EQ(prune(each, "a"), PlannedAction::update);
    EXPECT_FALSE(is_held_by(each, "a"));
    EXPECT_EQ(prune(each, "c"), PlannedAction::update);
    EXPECT_EQ(kube::label(each, kPublishedSet), "b");
    EXPECT_EQ(prune(each, "b"), PlannedAction::prune);
  }
}

TEST_F(Publication, ANamespaceWhoseHoldersCannotBeReadIsNotPruned) {
  publish(shop_namespace(""), "a");
  kube::set_annotation(work(), kSharedBy, "{\"a\":");
  EXPECT_THAT(refusal_of([&] { prune(work(), "a"); }), HasSubstr("unreadable annotation"));
}

}  // namespace
}  // namespace policy::writing
