#include "apply/refusal.hpp"

#include "apply/remarks.hpp"
#include "tests/apply/works.hpp"

namespace apply {
namespace {

TEST(Refusal, IsAboutAnImmutableFieldOnlyByTheServersOwnWords) {
  for (const char* message :
       {R"(Job.batch "a" is invalid: spec.template: Invalid value: {"x":1}: field is immutable)",
        R"(Service "a" is invalid: spec.clusterIPs[0]: Invalid value: ["None"]: may not change once set)",
        "spec: Forbidden: updates to statefulset spec for fields other than 'replicas' are forbidden",
        "spec: Forbidden: pod updates may not change fields other than `spec.containers[*].image`",
        "roleRef: Invalid value: {}: cannot change roleRef"}) {
    EXPECT_TRUE(is_immutable_change(message)) << message;
  }
  for (const char* message : {R"(configmaps "immutable-prices" is forbidden: User "a" cannot update resource)",
                              R"(Job.batch "a" is invalid: spec.x: Invalid value: "say \"immutable\"": too long)",
                              "spec.size: Invalid value: 1: must not shrink"}) {
    EXPECT_FALSE(is_immutable_change(message)) << message;
  }
}

TEST(Refusal, ABlockerIsNamedOrHoldsWhatTheMessageQuotes) {
  const auto service = [](std::string_view name, int port) {
    return prepared(fmt::format("{{apiVersion: v1, kind: Service, metadata: {{name: {}, namespace: shop}}, "
                                "spec: {{externalName: a.example.com, ports: [{{port: 80, nodePort: {}}}]}}}}",
                                name, port))
        .at(0);
  };
  const Manifest wanted = service("new", 30450);
  const auto blocks = [&](int port, std::string_view message) {
    return is_blocked_by(wanted, service("old", port).object, message);
  };
  EXPECT_TRUE(blocks(30450, "spec.ports[0].nodePort: Invalid value: 30450: provided port is already allocated"));
  EXPECT_FALSE(blocks(30451, "spec.ports[0].nodePort: Invalid value: 30450: provided port is already allocated"));
  EXPECT_TRUE(blocks(1, "exceeded quota: few, requested: services=1"));
  EXPECT_TRUE(blocks(1, "the address is already defined in shop/old"));
  EXPECT_FALSE(blocks(1, "the address is already defined in shop/old-and-other"));
  EXPECT_FALSE(blocks(30450, "a.example.com is not an allowed name"));
}

TEST(Refusal, WhatHoldsDataIsNeverRecreated) {
  for (const char* object :
       {"{apiVersion: v1, kind: PersistentVolumeClaim}", "{apiVersion: v1, kind: PersistentVolume}",
        "{apiVersion: v1, kind: Namespace}", "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}",
        "{kind: StatefulSet, spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}"}) {
    EXPECT_THAT(why_never_recreated(yaml(object)), HasSubstr("never")) << object;
  }
  EXPECT_EQ(why_never_recreated(yaml("{apiVersion: apps/v1, kind: StatefulSet}")), "");
}

TEST(UnknownFields, AreFoundByTheServersPathEvenWithDotsInKeys) {
  EXPECT_THAT(unknown_fields({R"(unknown field "spec.a[1].b")", "deprecated"}), ElementsAre("spec.a[1].b"));
  Json object = yaml("{spec: {a: [{b: 1}, {b: 1}], x.y: {z: 1, keep: 1}}}");
  EXPECT_TRUE(erase_field(object, "spec.a[1].b"));
  EXPECT_TRUE(erase_field(object, "spec.x.y.z"));
  for (const char* absent : {"spec.a[2].b", "spec.a[", "spec.x", ""})
    EXPECT_FALSE(erase_field(object, absent)) << absent;
  EXPECT_EQ(object, yaml("{spec: {a: [{b: 1}, {}], x.y: {keep: 1}}}"));
}

}  // namespace
}  // namespace apply
