#include "work/stamp.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "kube/object.hpp"
#include "tests/support/yaml.hpp"

namespace work {
namespace {

using base::Json;
using support::yaml;

Json stamped(Json manifest) {
  stamp(manifest, {.name = "web-work", .ns = "karmada-es-shop", .id = "our-id"});
  return manifest;
}

Json as_karmada_stamps_it() {
  return yaml(R"(
metadata:
  labels: {tier: front, Zone: a, karmada.io/managed: 'true', work.karmada.io/permanent-id: our-id}
  annotations:
    note: hello
    work.karmada.io/name: web-work
    work.karmada.io/namespace: karmada-es-shop
    resourcetemplate.karmada.io/managed-labels: Zone,karmada.io/managed,tier,work.karmada.io/permanent-id
    resourcetemplate.karmada.io/managed-annotations: "note,resourcetemplate.karmada.io/managed-annotations,\
      resourcetemplate.karmada.io/managed-labels,work.karmada.io/name,work.karmada.io/namespace"
)");
}

TEST(Owner, AWorkWithNoIdLabelUsesItsUid) {
  Json work = yaml("metadata: {name: web-work, namespace: karmada-es-shop, uid: the-uid}");
  EXPECT_THAT(Owner::of(work), testing::FieldsAre("web-work", "karmada-es-shop", "the-uid"));
  kube::set_label(work, "work.karmada.io/permanent-id", "the-id");
  EXPECT_EQ(Owner::of(work).id, "the-id");
}

TEST(Stamp, GivesAHandWrittenManifestKarmadasMarksAndSortedRecords) {
  EXPECT_EQ(stamped(yaml("metadata: {labels: {tier: front, Zone: a}, annotations: {note: hello}}")),
            as_karmada_stamps_it());
}

TEST(Stamp, LeavesWhatKarmadaStampedUnchanged) { EXPECT_EQ(stamped(as_karmada_stamps_it()), as_karmada_stamps_it()); }

TEST(Stamp, ReplacesMarksCopiedFromAnotherWork) {
  Json copied = as_karmada_stamps_it();
  stamp(copied, {.name = "other", .ns = "karmada-es-far", .id = "other-id"});
  EXPECT_EQ(stamped(copied), as_karmada_stamps_it());
}

TEST(Stamp, TheRecordsFollowKeysThatComeAndGo) {
  Json manifest = as_karmada_stamps_it();
  base::erase(manifest, {"metadata", "labels", "Zone"});
  kube::set_annotation(manifest, "added", "");
  record_managed_keys(manifest);
  EXPECT_EQ(kube::annotation(manifest, "resourcetemplate.karmada.io/managed-labels"),
            "karmada.io/managed,tier,work.karmada.io/permanent-id");
  EXPECT_TRUE(kube::annotation(manifest, "resourcetemplate.karmada.io/managed-annotations").starts_with("added,note,"));
}

TEST(Unstamp, TakesOffKarmadasMarksAndLeavesTheUsersKeys) {
  Json object = as_karmada_stamps_it();
  for (const char* key : {"resourcebinding.karmada.io/permanent-id", "propagationpolicy.karmada.io/permanent-id",
                          "clusterpropagationpolicy.karmada.io/permanent-id"}) {
    kube::set_label(object, key, "x");
  }
  for (const char* key :
       {"resourcebinding.karmada.io/name", "resourcetemplate.karmada.io/uid", "resourcetemplate.karmada.io/generation",
        "propagationpolicy.karmada.io/namespace", "clusterpropagationpolicy.karmada.io/name"}) {
    kube::set_annotation(object, key, "x");
  }
  kube::set_label(object, "resourcetemplate.karmada.io/retain-replicas", "true");
  kube::set_label(object, "network.karmada.io/name", "x");
  unstamp(object);
  EXPECT_EQ(object, yaml(R"({metadata: {annotations: {note: hello}, labels: {tier: front, Zone: a,
                             resourcetemplate.karmada.io/retain-replicas: 'true', network.karmada.io/name: x}}})"));
}

TEST(Prune, DropsTheServersFieldsAndThenOwnersAndFinalizers) {
  Json manifest = yaml(R"({status: {}, spec: {a: 1}, metadata: {name: web, creationTimestamp: x, deletionTimestamp: x,
      deletionGracePeriodSeconds: 1, generation: 1, managedFields: [], resourceVersion: x, selfLink: x, uid: x,
      ownerReferences: [], finalizers: []}})");
  drop_server_fields(manifest);
  EXPECT_EQ(manifest, yaml("{spec: {a: 1}, metadata: {name: web, ownerReferences: [], finalizers: []}}"));
  prune(manifest);
  EXPECT_EQ(manifest, yaml("{spec: {a: 1}, metadata: {name: web}}"));
}

TEST(Prune, DropsWhatKarmadasWebhookDropsFromEachKind) {
  const struct {
    const char* type;
    const char* before;
    // Null: unchanged.
    const char* after;
  } cases[] = {
      {"apiVersion: apps/v1, kind: Deployment",
       "metadata: {annotations: {deployment.kubernetes.io/revision: x, deployment.kubernetes.io/revision-history: x, "
       "a: b}}",
       "metadata: {annotations: {a: b}}"},
      {"apiVersion: v1, kind: Service", "spec: {clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], a: b}", "spec: {a: b}"},
      {"apiVersion: v1, kind: Service", "spec: {clusterIP: None, clusterIPs: [None]}", nullptr},
      {"apiVersion: example.com/v1, kind: Service", "spec: {clusterIP: 10.0.0.9}", nullptr},
      {"apiVersion: v1, kind: PersistentVolumeClaim",
       "metadata: {annotations: {volume.kubernetes.io/selected-node: x, a: b}}", "metadata: {annotations: {a: b}}"},
      {"apiVersion: batch/v1, kind: Job",
       R"(spec: {ttlSecondsAfterFinished: 1, selector: {matchLabels: {controller-uid: x, batch.kubernetes.io/controller-uid: x}},
                 template: {metadata: {labels: {controller-uid: x, batch.kubernetes.io/controller-uid: x, job-name: x,
                                                batch.kubernetes.io/job-name: x, a: b}}}})",
       "spec: {selector: {matchLabels: {}}, template: {metadata: {labels: {a: b}}}}"},
      {"apiVersion: batch/v1, kind: Job", "spec: {manualSelector: true, selector: {matchLabels: {controller-uid: x}}}",
       nullptr},
      {"apiVersion: v1, kind: ServiceAccount",
       "metadata: {name: ci}, secrets: [{name: ci-token-x}, {name: cd-token-x}]",
       "metadata: {name: ci}, secrets: [{name: cd-token-x}]"},
      {"apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token",
       "data: {token: x}, metadata: {annotations: {kubernetes.io/service-account.uid: x, a: b}}",
       "data: null, metadata: {annotations: {a: b}}"},
      {"apiVersion: v1, kind: Secret, type: Opaque", "data: {token: x}", nullptr},
  };
  for (const auto& c : cases) {
    Json manifest = yaml(fmt::format("{{{}, {}}}", c.type, c.before));
    prune(manifest);
    EXPECT_EQ(manifest, yaml(fmt::format("{{{}, {}}}", c.type, c.after != nullptr ? c.after : c.before)));
  }
}

}  // namespace
}  // namespace work
