#include "policy/publication.hpp"

#include "tests/policy/writing.hpp"

namespace policy::writing {
namespace {

using PlannedAction = PublishStep::Action;

Publication planned(const std::string& yaml, const HubObjects& hub, std::string_view set = "default") {
  auto rendering =
      render_for_hub(Input::from(folder_with(yaml).files), {parsed(cluster("east"))}, published_ids(hub, set));
  rendering.bindings.insert(rendering.bindings.end(), rendering.works.begin(), rendering.works.end());
  return plan_publication(rendering.bindings, hub, set);
}

HubObjects hub_after(const Publication& plan) {
  HubObjects hub;
  for (const auto& step : plan.wanted) hub.emplace(kube::ObjectKey::of(step.object), step.object);
  return hub;
}

TEST(Publication, MergesLabelsAndKeepsIdsUnderEveryKindOfPolicyAndBinding) {
  const std::string role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: reader");
  const std::pair<std::string, const char*> cases[] = {{config_map("a"), "PropagationPolicy"},
                                                       {config_map("a"), "ClusterPropagationPolicy"},
                                                       {role, "ClusterPropagationPolicy"}};
  for (const auto& [source, kind] : cases) {
    HubObjects hub = hub_after(planned(source + spread("", kind), {}));
    for (auto& [key, each] : hub) {
      kube::set_label(each, "by-hand", "1");
      kube::set_annotation(each, "note", "1");
      kube::set_label(each, id_label(key.kind), "older-" + key.kind);
    }
    const auto plan = planned(source + spread("conflictResolution: Overwrite", kind), hub);
    ASSERT_EQ(plan.wanted.size(), 2U);
    for (const auto& step : plan.wanted) {
      EXPECT_EQ(step.action, PlannedAction::update);
      EXPECT_EQ(kube::label(step.object, "by-hand"), "1");
      EXPECT_EQ(kube::annotation(step.object, "note"), "1");
      const std::string own_kind(kube::kind_of(step.object));
      EXPECT_EQ(kube::label(step.object, id_label(own_kind)), "older-" + own_kind);
      EXPECT_EQ(kube::label(manifest_in(plan.wanted[1].object), id_label(own_kind)), "older-" + own_kind);
    }
  }
}

TEST(Publication, DropsTheMarksOfAPolicyThatNoLongerApplies) {
  const auto hub = hub_after(planned(config_map("a") + spread() + overriding(""), {}));
  const std::string next = config_map("a") + spread("", "ClusterPropagationPolicy");
  EXPECT_EQ(hub_after(planned(next, hub)), hub_after(planned(next, {})));
}

TEST(Publication, PlansNothingForWhatIsUnchangedAndPrunesOnlyItsOwnSet) {
  HubObjects hub = hub_after(planned(config_map("a") + config_map("b") + spread(), {}));
  hub.merge(hub_after(planned(config_map("c") + spread(), {}, "other")));
  const auto plan = planned(config_map("a") + spread(), hub);
  EXPECT_THAT(plan.wanted, testing::Each(testing::Field(&PublishStep::action, PlannedAction::none)));
  ASSERT_EQ(plan.stale.size(), 2U);
  EXPECT_EQ(kube::name_of(manifest_in(plan.stale[0].object)), "b");
  EXPECT_EQ(kube::name_of(plan.stale[1].object), "b-configmap");
  EXPECT_THAT(refusal_of([&] { planned(config_map("c") + spread(), hub); }), HasSubstr("--set other"));
}

TEST(Publication, WaitsForAnObjectThatIsBeingDeleted) {
  HubObjects hub = hub_after(planned(config_map("a") + spread(), {}));
  base::ensure(hub.rbegin()->second, {"metadata", "deletionTimestamp"}) = "2026-01-01T00:00:00Z";
  EXPECT_THAT(refusal_of([&] { planned(config_map("a") + spread(), hub); }), HasSubstr("still being deleted"));
}

}  // namespace
}  // namespace policy::writing
