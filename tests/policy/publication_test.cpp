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
    for (Json& each : objects) {
      if (kube::kind_of(each) == "Work") {
        avoid_other_sets(each, set, hub);
        make_member(each, set, "");
      }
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
    if (last.action == PlannedAction::read) last = prune_step(stored, set);
    return store(stored);
  }

  Json& work() { return hub.rbegin()->second; }
  void begin_deletion() { base::ensure(work(), {"metadata", "deletionTimestamp"}) = "2026-01-01T00:00:00Z"; }

  HubObjects hub;
  PublishStep last;
  int reads = 0;

  static Json metadata_of(Json stored) {
    base::erase(stored, {"spec"});
    return stored;
  }

 private:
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
  publish(config_map("a") + spread(), "other");
  hub.erase(hub.begin());
  kube::set_label(work(), work::kPermanentId, "older");
  begin_deletion();
  EXPECT_EQ(prune(work(), "other"), PlannedAction::none);
  EXPECT_THAT(publish(config_map("a") + spread()), ElementsAre(PlannedAction::create, PlannedAction::replace));
  EXPECT_EQ(kube::label(manifest_in(work()), work::kPermanentId), "older");
  EXPECT_EQ(kube::label(work(), kPublishedSet), "default");
}

TEST_F(Publication, DoesNotTakeOffSomebodyElsesFinalizer) {
  publish(config_map("a") + spread());
  begin_deletion();
  base::ensure(work(), {"metadata", "finalizers"}).get_array().emplace_back("example.com/audit");
  EXPECT_THAT(refusal_of([&] { publish(config_map("a") + spread()); }), HasSubstr("finalizer example.com/audit"));
}

TEST_F(Publication, AMembersDigestIsKnownFromItsMetadata) {
  publish(config_map("a") + spread());
  EXPECT_EQ(kube::label(work(), work::kMemberOf), "default");
  EXPECT_EQ(last.digest, digest_of(work()));
  publish(config_map("a") + spread());
  EXPECT_EQ(last.digest, digest_of(work()));
  EXPECT_EQ(stay_step(metadata_of(work()), "default", "").digest, digest_of(work()));
  EXPECT_EQ(reads, 0);
}

TEST_F(Publication, WhatTheHubStoredIsRecordedAndNotWrittenAgain) {
  publish(config_map("a") + spread());
  EXPECT_EQ(record_step(work()).action, PlannedAction::none);
  const Json as_rendered = work();
  kube::set_label(base::ensure(work(), {"spec", "workload", "manifests"}).get_array()[0], "admitted", "yes");
  work() = record_step(work()).object;
  EXPECT_THAT(publish(config_map("a") + spread()), Each(PlannedAction::none));
  EXPECT_EQ(last.digest, digest_of(work()));
  // For a signature the record counts only if it agrees with the input.
  EXPECT_EQ(publish_step(as_rendered, work(), "default", digest_of(as_rendered)).action, PlannedAction::update);
}

TEST_F(Publication, AWorkThatStaysIsMarkedAndNamedAsTheHubHasIt) {
  publish(config_map("a") + spread());
  base::ensure(work(), {"spec", "preserveResourcesOnDeletion"}) = true;
  base::ensure(work(), {"metadata", "generation"}) = 2;
  EXPECT_EQ(stay_step(metadata_of(work()), "default", "").action, PlannedAction::read);
  EXPECT_EQ(stay_step(work(), "default", "").digest, digest_of(work()));
  const PublishStep marked = stay_step(work(), "default", "u/3");
  EXPECT_EQ(marked.action, PlannedAction::update);
  EXPECT_EQ(kube::annotation(marked.object, kWantedAfter), "u/3");
  EXPECT_EQ(base::at(marked.object, {"spec"}), base::at(work(), {"spec"}));
  begin_deletion();
  EXPECT_TRUE(stay_step(work(), "default", "").object.is_null());
}

TEST(Members, LargeNumbersTakeTheFormInWhichAHubStoresThem) {
  Json made =
      base::parse_json(R"({"spec": [0.1, 3.0, 9223372036854775807, 12345678901234567890, 1e19, -9.1e18, 1e20, 1e21]})");
  make_member(made, "shop", "");
  EXPECT_EQ(base::to_json(base::at(made, {"spec"})),
            "[0.1,3,9223372036854775807,12345678901234567000,10000000000000000000,-9100000000000000000,1e+20,1e+21]");
}

TEST(Members, TwoSitesThatGetTheSameHaveTheSameContent) {
  Json east = rendered(config_map("a") + spread()).works.at(0);
  Json west = rendered(config_map("a") + spread(), "west").works.at(0);
  Json other = rendered(config_map("a", "", "k: v") + spread()).works.at(0);
  const auto before = digest_of(east);
  EXPECT_EQ(content_hash(east), content_hash(west));
  EXPECT_NE(content_hash(east), content_hash(other));
  EXPECT_EQ(digest_of(east), before);
}

TEST(Members, AnExportFromAHubIsInputLikeAnyOther) {
  const auto written = [](std::string_view metadata) {
    return object("work.karmada.io/v1alpha1", "Work", metadata, "spec: {workload: {manifests: []}}");
  };
  const Rendering rendering = rendered(written("name: w, labels: {worksync.io/member-of: shop}") +
                                       written("name: list, labels: {worksync.io/release-of: shop}"));
  ASSERT_EQ(rendering.works.size(), 1U);
  EXPECT_EQ(kube::label(rendering.works[0], work::kMemberOf), "");
  EXPECT_THAT(rendering.warnings, ElementsAre(HasSubstr("a release's list")));
}

TEST_F(Publication, EachSetHasItsOwnWorkForANamespaceAndKeepsIt) {
  publish(shop_namespace("one: '1'"), "a");
  const Json first = work();
  EXPECT_THAT(publish(shop_namespace("two: '2'"), "b"), ElementsAre(PlannedAction::create));
  const Json second = work();
  EXPECT_EQ(kube::name_of(second), std::string(kube::name_of(first)) + suffix_for("b"));
  EXPECT_NE(kube::label(second, work::kPermanentId), kube::label(first, work::kPermanentId));
  EXPECT_EQ(kube::label(manifest_in(second), work::kPermanentId), kube::label(second, work::kPermanentId));
  EXPECT_EQ(holdings_of(hub, "b").work_of({parsed(shop_namespace(""))}), kube::name_of(second));
  EXPECT_THAT(publish(shop_namespace("one: '1'"), "a"), ElementsAre(PlannedAction::none));

  hub.erase(kube::ObjectKey::of(first));
  EXPECT_THAT(publish(shop_namespace("two: '2'"), "b"), ElementsAre(PlannedAction::none));
}

TEST_F(Publication, OneBindingServesAllTheSetsThatPlaceANamespace) {
  const std::string placed =
      shop_namespace("namespace.karmada.io/skip-auto-propagation: 'true'") +
      policy_of("ClusterPropagationPolicy", "p", "resourceSelectors: [{apiVersion: v1, kind: Namespace}]");
  publish(placed, "a");
  EXPECT_THAT(publish(placed, "b"), ElementsAre(PlannedAction::none, PlannedAction::create));
}

TEST_F(Publication, AMergedNamespaceKeepsItsSpecUntilItsLastSetTakesIt) {
  publish(shop_namespace("one: '1', two: '2'"), "a");
  Json& merged = work();
  kube::set_annotation(merged, kSharedBy, R"({"a": {}, "b": {}})");
  const Json spec = base::at(merged, {"spec"});
  EXPECT_THAT(publish(shop_namespace("one: '1'"), "a"), ElementsAre(PlannedAction::create));
  EXPECT_EQ(prune(merged, "a"), PlannedAction::update);
  EXPECT_EQ(base::at(merged, {"spec"}), spec);
  EXPECT_FALSE(is_held_by(merged, "a"));
  EXPECT_THAT(publish(shop_namespace("two: '2'"), "b"), ElementsAre(PlannedAction::update));
  EXPECT_EQ(prune(merged, "b"), PlannedAction::prune);
}

TEST_F(Publication, ANamespaceWhoseHoldersCannotBeReadIsNotPruned) {
  publish(shop_namespace(""), "a");
  kube::set_annotation(work(), kSharedBy, "{\"a\":");
  EXPECT_THAT(refusal_of([&] { prune(work(), "a"); }), HasSubstr("unreadable annotation"));
}

}  // namespace
}  // namespace policy::writing
