#include "apply/comparison.hpp"

#include "tests/apply/works.hpp"

namespace apply {
namespace {

// One manager's entry. `fields` is the inside of its fieldsV1.
std::string manager(std::string_view name, std::string_view fields, std::string_view version = "example.com/v1") {
  return fmt::format("{{manager: {}, operation: Update, apiVersion: {}, fieldsV1: {{{}}}}}", name, version, fields);
}

Manifest kiln(std::string_view spec, std::string_view annotations = "") {
  Manifest manifest = prepared(fmt::format("{{apiVersion: example.com/v1, kind: Kiln, spec: {}, "
                                           "metadata: {{name: one, annotations: {{{}}}}}}}",
                                           spec, annotations))
                          .at(0);
  return manifest;
}

// `ours` and `theirs` are what each manager owns of the spec.
Json live_kiln(std::string_view spec, std::string_view ours, std::string_view theirs = "") {
  Json live = kiln(spec).object;
  const std::string id = "'f:metadata': {'f:labels': {'f:work.karmada.io/permanent-id': {}}}";
  base::ensure(live, {"metadata", "managedFields"}) =
      yaml(fmt::format("[{}, {}]", manager("worksync", fmt::format("{}, 'f:spec': {{'.': {{}}, {}}}", id, ours)),
                       manager("kubectl", theirs.empty() ? "" : fmt::format("'f:spec': {{{}}}", theirs))));
  return live;
}

Comparison compared(const Manifest& manifest, const Json& live, const Mutations& known = {}) {
  return compare(manifest.object, live, field_rules(manifest, live, interpret::Interpreter(), false), known);
}

Json spec_written(const Manifest& manifest, const Json& live, const Mutations& known = {}) {
  const auto is_the_members = [](const Addition& each) { return each.origin != Origin::others; };
  return base::at(with_additions(manifest.object, compared(manifest, live, known), is_the_members), {"spec"});
}

TEST(Comparison, AnUpdateKeepsJustWhatIsTheMembers) {
  const struct {
    const char* name;
    const char* stated;
    const char* live;
    const char* ours;
    const char* theirs;
    const char* written;
  } cases[] = {
      {"withdrawn", "{a: 1}", "{a: 1, b: 2}", "'f:a': {}, 'f:b': {}", "", "{a: 1}"},
      {"admitted", "{a: 1}", "{a: 1, b: 2}", "'f:a': {}", "", "{a: 1, b: 2}"},
      {"edited", "{a: 1}", "{a: 5, b: 2}", "", "'f:a': {}, 'f:b': {}", "{a: 1}"},
      {"admitted beside our only key, which they edited", "{m: {a: 1}}", "{m: {a: 5, b: 2}}", "'f:m': {}",
       "'f:m': {'f:a': {}}", "{m: {a: 1, b: 2}}"},
      {"stated over admission's", "{b: 1}", "{b: 2}", "", "", "{b: 1}"},
      {"admitted inside a withdrawn map", "{}", "{m: {a: 1, b: 2}}", "'f:m': {'.': {}, 'f:a': {}}", "", "{m: {b: 2}}"},
      {"defaulted inside their map", "{}", "{m: {a: 1, b: 2}}", "", "'f:m': {'.': {}, 'f:a': {}}", "{}"},
      {"a withdrawn atomic map", "{}", "{m: {a: 1}}", "'f:m': {}", "", "{}"},
      {"scaled", "{}", "{replicas: 6}", "", "'f:replicas': {}", "{replicas: 6}"},
      {"scaled against the manifest", "{replicas: 2}", "{replicas: 6}", "", "'f:replicas': {}", "{replicas: 2}"},
      {"replicas withdrawn", "{}", "{replicas: 6}", "'f:replicas': {}", "", "{}"},
      {"a bundle", "{tls: {caBundle: Cg==}}", "{tls: {caBundle: YQ==}}", "", "'f:tls': {'f:caBundle': {}}",
       "{tls: {caBundle: YQ==}}"},
      {"entries keep their places", "{l: [{name: new}, {name: a}]}",
       "{l: [{name: first}, {name: old}, {name: a, x: 1}, {name: last}]}",
       R"('f:l': {'k:{"name":"a"}': {'.': {}}, 'k:{"name":"old"}': {'.': {}}})", "",
       "{l: [{name: first}, {name: new}, {name: a, x: 1}, {name: last}]}"},
      {"a defaulted key", "{l: [{port: 53}, {port: 53, protocol: UDP}]}",
       "{l: [{port: 53, protocol: UDP, node: 2}, {port: 53, protocol: TCP, node: 1}]}",
       R"('f:l': {'k:{"port":53,"protocol":"TCP"}': {'f:protocol': {}}, 'k:{"port":53,"protocol":"UDP"}': {'.': {}}})",
       "", "{l: [{port: 53, node: 1}, {port: 53, protocol: UDP, node: 2}]}"},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(spec_written(kiln(each.stated), live_kiln(each.live, each.ours, each.theirs)), yaml(each.written))
        << each.name;
  }
}

TEST(Comparison, NothingCountsAsAdmissionsWhereTheRecordIsIncomplete) {
  Json live = live_kiln("{b: 2}", "");
  ASSERT_EQ(spec_written(kiln("{}"), live), yaml("{b: 2}"));
  for (const std::string& record : {std::string(), manager("kubectl", "'f:spec': {'f:a': {}}"),
                                    manager("worksync", "'f:metadata': {}", "example.com/v1beta1")}) {
    base::ensure(live, {"metadata", "managedFields"}) = yaml(fmt::format("[{}]", record));
    EXPECT_EQ(spec_written(kiln("{}"), live), yaml("{}")) << record;
  }
}

TEST(Comparison, InsideAnAtomicListOnlyWhatFollowedOurWriteIsAdmissions) {
  const Json live = live_kiln("{args: [a, injected]}", "'f:args': {}");
  const Mutations learnt = compared(kiln("{args: [a]}"), live).mutations;
  EXPECT_EQ(spec_written(kiln("{args: [b]}"), live, learnt), yaml("{args: [b, injected]}"));
  EXPECT_EQ(spec_written(kiln("{args: [a, b]}"), live, learnt), yaml("{args: [a, injected, b]}"));
  EXPECT_EQ(spec_written(kiln("{args: [b]}"), live), yaml("{args: [b]}"));
}

TEST(Comparison, NamesWhatDidNotLandButNotAnotherSpelling) {
  const Json live = live_kiln("{cpu: 500m, size: 3}", "'f:cpu': {}, 'f:size': {}");
  const Comparison found = compared(kiln("{cpu: 0.5, size: 10, gone: 1, paused: false, none: {a: ''}}"), live);
  EXPECT_THAT(found.altered, ElementsAre("/spec/size"));
  EXPECT_THAT(found.missing, ElementsAre("/spec/gone"));
}

// Whether another manager's change to one field, or with a null its removal, changes the fingerprint.
bool is_drift(const Manifest& manifest, std::string_view field, const Json& value) {
  const base::Pointer pointer = base::parse_pointer(field).value();
  Json live = manifest.object;
  base::ensure(live, {"metadata", "managedFields"}) =
      base::at(live_kiln("{}", "'f:a': {}, 'f:b': {}"), {"metadata", "managedFields"});
  const auto before = compared(manifest, live).fingerprint;
  EXPECT_TRUE(value.is_null() ? base::remove_at(live, pointer) : base::set_at(live, pointer, value)) << field;
  base::Pointer owned{"metadata", "managedFields", "1", "fieldsV1"};
  for (const auto& step : pointer) owned.push_back("f:" + step);
  base::set_at(live, owned, base::Object());
  return compared(manifest, live).fingerprint != before;
}

TEST(Drift, IsAnyChangeToTheBodyOrToOurLabelsAndAnnotations) {
  const Manifest manifest = kiln("{a: 1, b: false}", "note: hub");
  EXPECT_TRUE(is_drift(manifest, "/spec/a", 5));
  EXPECT_TRUE(is_drift(manifest, "/spec/b", nullptr));
  EXPECT_TRUE(is_drift(manifest, "/spec/c", 5));
  EXPECT_TRUE(is_drift(manifest, "/spec/c", base::Object()));
  EXPECT_TRUE(is_drift(manifest, "/metadata/labels/karmada.io~1managed", nullptr));
  EXPECT_TRUE(is_drift(manifest, "/metadata/annotations/note", "local"));
}

TEST(Drift, IsNeverStatusBookkeepingOtherPeoplesKeysOrWhatAKnownControllerFills) {
  for (const char* field :
       {"/status/replicas", "/metadata/resourceVersion", "/metadata/generation", "/metadata/labels/team",
        "/metadata/annotations/deployment.kubernetes.io~1revision", "/spec/replicas",
        "/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt"}) {
    EXPECT_FALSE(is_drift(kiln("{a: 1}"), field, "7")) << field;
  }
  EXPECT_FALSE(is_drift(kiln("{a: 1}"), "/metadata/finalizers", yaml("[theirs]")));
  EXPECT_FALSE(is_drift(kiln("{a: 1}"), "/metadata/ownerReferences", yaml("[{uid: theirs}]")));
}

TEST(Drift, IsNeverAnIgnoredFieldNorTheMapsMadeToHoldIt) {
  const Manifest manifest = kiln("{a: 1, b: 1}", "worksync.io/ignore-fields: '/spec/a,/spec/notes/at'");
  EXPECT_FALSE(is_drift(manifest, "/spec/a", 5));
  EXPECT_FALSE(is_drift(manifest, "/spec/notes/at", "noon"));
  EXPECT_TRUE(is_drift(manifest, "/spec/notes/by", "hand"));
}

TEST(Drift, UnderServerSideApplyIsOnlyInTheManifestsFields) {
  const Manifest manifest = kiln("{a: 1}", "worksync.io/update-strategy: ServerSideApply");
  EXPECT_TRUE(is_drift(manifest, "/spec/a", 5));
  EXPECT_FALSE(is_drift(manifest, "/spec/c", 5));
}

TEST(Retention, EachBuiltInRuleKeepsWhatTheMemberOwnsAndHidesNoChange) {
  const struct {
    const char* type;
    const char* stated;
    const char* live;
    const char* written;
  } cases[] = {
      {"v1, kind: Pod", "spec: {volumes: [{name: a}]}", "{spec: {nodeName: n1, volumes: [{name: b}]}}",
       "{spec: {nodeName: n1, volumes: [{name: a}]}}"},
      {"v1, kind: PersistentVolumeClaim", "spec: {}", "{spec: {volumeName: v, storageClassName: late}}",
       "{spec: {volumeName: v, storageClassName: late}}"},
      {"v1, kind: PersistentVolumeClaim", "spec: {volumeName: w, storageClassName: ''}",
       "{spec: {volumeName: v, storageClassName: late}}", "{spec: {volumeName: w, storageClassName: ''}}"},
      {"v1, kind: PersistentVolume", "spec: {claimRef: {name: c}}", "{spec: {claimRef: {name: c, uid: u}}}",
       "{spec: {claimRef: {name: c, uid: u}}}"},
      {"v1, kind: PersistentVolume", "spec: {claimRef: {name: d}}", "{spec: {claimRef: {name: c, uid: u}}}",
       "{spec: {claimRef: {name: d}}}"},
      {"v1, kind: Secret", "data: {a: YQ==}", "{data: {a: Yg==, b: Yg==}}", "{data: {a: YQ==}}"},
      {"v1, kind: Secret", "type: kubernetes.io/service-account-token, data: {a: YQ==}", "{data: {a: Yg==, token: t}}",
       "{type: kubernetes.io/service-account-token, data: {a: YQ==, token: t}}"},
      {"batch/v1, kind: Job", "spec: {template: {metadata: {labels: {a: new}}}}",
       "{spec: {selector: {u: 1}, template: {metadata: {labels: {a: old, job-name: j}}}}}",
       "{spec: {selector: {u: 1}, template: {metadata: {labels: {a: new, job-name: j}}}}}"},
      {"rbac.authorization.k8s.io/v1, kind: ClusterRole", "aggregationRule: {}, rules: [1]", "{aggregationRule: {}}",
       "{aggregationRule: {}}"},
      {"rbac.authorization.k8s.io/v1, kind: ClusterRole", "rules: [1]", "{rules: [2]}", "{rules: [1]}"},
  };
  for (const auto& each : cases) {
    const Manifest manifest =
        prepared(fmt::format("{{apiVersion: {}, metadata: {{name: one}}, {}}}", each.type, each.stated)).at(0);
    const Json live = yaml(each.live);
    Json written = with_additions(manifest.object, compared(manifest, live),
                                  [](const Addition& addition) { return addition.origin == Origin::controller; });
    for (const char* key : {"apiVersion", "kind", "metadata"}) base::erase(written, {key});
    EXPECT_EQ(written, yaml(each.written)) << each.type << " " << each.stated;
  }
}

TEST(Retention, TheReplicasLabelIsAsGoodAsIgnoringThem) {
  const auto ignored = [](std::string_view labels) {
    const Manifest manifest =
        prepared(
            fmt::format("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a, labels: {{{}}}}}}}", labels))
            .at(0);
    return field_rules(manifest, manifest.object, interpret::Interpreter(), false).ignored;
  };
  EXPECT_THAT(ignored("resourcetemplate.karmada.io/retain-replicas: 'true'"),
              ElementsAre(ElementsAre("spec", "replicas")));
  EXPECT_THAT(ignored(""), testing::IsEmpty());
}

}  // namespace
}  // namespace apply
