#include "apply/update.hpp"

#include "tests/apply/works.hpp"

namespace apply {
namespace {

std::vector<base::Pointer> only(std::string_view pointer) { return {base::parse_pointer(pointer).value()}; }

Manifest deployment_with(std::string_view annotations = "") {
  return prepared(fmt::format(R"({{apiVersion: apps/v1, kind: Deployment, spec: {{replicas: 2, paused: false}},
                                   metadata: {{name: web, annotations: {{{}}}, labels: {{app: web}}}}}})",
                              annotations))
      .at(0);
}

TEST(Merge, TheVersionIsTheLiveObjectsAndTheRestTheManifests) {
  const Json live = yaml("{metadata: {name: web, resourceVersion: '7'}, data: {a: local, b: local}}");
  EXPECT_EQ(merged_with_live(yaml("{metadata: {name: web}, data: {a: hub}}"), live),
            yaml("{metadata: {name: web, resourceVersion: '7'}, data: {a: hub}}"));
}

TEST(Merge, AKeyOnlyInTheMemberIsKeptUnlessTheLiveRecordListsIt) {
  for (const std::string map : {"labels", "annotations"}) {
    Json manifest;
    base::ensure(manifest, {"metadata", map}) = yaml("{both: hub, new: hub}");
    Json live;
    base::ensure(live, {"metadata", map}) = yaml("{both: local, dropped: hub, drop: local}");
    kube::set_annotation(live, "resourcetemplate.karmada.io/managed-" + map,
                         "both,dropped,resourcetemplate.karmada.io/managed-annotations");
    EXPECT_EQ(base::at(merged_with_live(manifest, live), {"metadata", map}), yaml("{both: hub, new: hub, drop: local}"))
        << map;
  }
}

TEST(Merge, AdoptingKeepsEveryLabelOfAnObjectWithNoRecord) {
  const Json merged = merged_with_live(deployment_with().object, yaml("{metadata: {labels: {team: a, app: old}}}"));
  EXPECT_EQ(base::at(merged, {"metadata", "labels"}),
            yaml("{team: a, app: web, karmada.io/managed: 'true', work.karmada.io/permanent-id: our-id}"));
}

TEST(IgnoredFields, HaveTheMembersValueOrNone) {
  const struct {
    const char* field;
    const char* desired;
    const char* live;
    const char* written;
  } cases[] = {
      {"/spec/a", "{spec: {a: 1, b: 1}}", "{spec: {a: 2, b: 2}}", "{spec: {a: 2, b: 1}}"},
      {"/spec/a", "{spec: {a: 1, b: 1}}", "{spec: {b: 2}}", "{spec: {b: 1}}"},
      {"/spec/a", "{}", "{spec: {a: 2, b: 2}}", "{spec: {a: 2}}"},
      {"/spec/a", "{}", "{}", "{}"},
      {"/list/1", "{list: [main]}", "{list: [old, sidecar]}", "{list: [main, sidecar]}"},
      {"/list/0/a", "{list: [{a: 1, b: 1}]}", "{list: [{a: 2, b: 2}]}", "{list: [{a: 2, b: 1}]}"},
      {"/list/0/a", "{list: [{a: 1, b: 1}]}", "{list: [{b: 2}]}", "{list: [{b: 1}]}"},
      // An item that is being added takes the manifest's value, and one that is being dropped stays dropped.
      {"/list/1/a", "{list: [{}, {a: 1}]}", "{list: [{}]}", "{list: [{}, {a: 1}]}"},
      {"/list/1/a", "{list: [{}]}", "{list: [{}, {a: 2}]}", "{list: [{}]}"},
  };
  for (const auto& c : cases) {
    Json desired = yaml(c.desired);
    take_ignored_fields(desired, yaml(c.live), only(c.field));
    EXPECT_EQ(desired, yaml(c.written)) << c.field << " of " << c.desired << " over " << c.live;
  }
}

TEST(Restamp, ChangesTheMarksOfOwnershipAndNothingElse) {
  const Json live = yaml(R"({spec: {replicas: 9}, metadata: {labels: {team: a, work.karmada.io/permanent-id: old-id,
                                                                     resourcebinding.karmada.io/permanent-id: old}}})");
  const Json written = restamped(live, deployment_with("worksync.io/keep: 'true'").object);
  EXPECT_EQ(base::at(written, {"spec"}), yaml("{replicas: 9}"));
  EXPECT_EQ(base::at(written, {"metadata", "labels"}),
            yaml("{team: a, karmada.io/managed: 'true', work.karmada.io/permanent-id: our-id}"));
  EXPECT_EQ(kube::annotation(written, "work.karmada.io/name"), "web-work");
  EXPECT_EQ(kube::annotation(written, "worksync.io/keep"), "true");
}

TEST(ChangedFields, ArePointersToTheDeepestDifferencesUpToALimit) {
  const Json before = yaml("{same: 1, a/b: 1, gone: 1, list: [{x: 1}, {x: 1}], grown: [1]}");
  const Json after = yaml("{same: 1, a/b: 2, new: 1, list: [{x: 1}, {x: 2}], grown: [1, 2]}");
  EXPECT_THAT(changed_fields(before, after, 10),
              testing::UnorderedElementsAre("/a~1b", "/gone", "/new", "/list/1/x", "/grown"));
  EXPECT_THAT(changed_fields(before, after, 2), testing::SizeIs(2));
  EXPECT_THAT(changed_fields(before, before, 10), testing::IsEmpty());
}

}  // namespace
}  // namespace apply
