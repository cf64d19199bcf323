#include "status/slice_report.hpp"

#include <gmock/gmock.h>

#include "kube/object.hpp"

namespace status {
namespace {

constexpr std::string_view kWords = "endpointslice.karmada.io/managed-by";
constexpr Interests kBoth{.exported = Interest::wanted, .multi_cluster = Interest::wanted};

base::Json member_slice() {
  return base::parse_json(R"({"apiVersion":"discovery.k8s.io/v1","kind":"EndpointSlice","endpoints":[1],
      "metadata":{"namespace":"shop","name":"web-x","uid":"u","resourceVersion":"5","ownerReferences":[{}],
                  "labels":{"kubernetes.io/service-name":"web","work.karmada.io/permanent-id":"of-the-service"}}})");
}

TEST(SliceReport, IsASuspendedWorkThatHoldsThePrunedSlice) {
  const auto report = wanted_report(nullptr, member_slice(), kBoth, "karmada-es-a");
  EXPECT_TRUE(is_slice_report(report));
  EXPECT_EQ(kube::label(report, kWords), "MultiClusterService.ServiceExport");
  EXPECT_EQ(kube::label(report, kForExport.name_label), "web");
  EXPECT_EQ(base::items(report, {"metadata", "finalizers"}).size(), 2);
  const auto& held = base::items(report, {"spec", "workload", "manifests"}).at(0);
  EXPECT_EQ(kube::annotation(held, "resourcetemplate.karmada.io/uid"), "u");
  EXPECT_EQ(kube::label(held, "work.karmada.io/permanent-id"), "");
  EXPECT_EQ(kube::version_of(held), "");
}

TEST(SliceReport, IsNotRewrittenForTheOrderOfItsWords) {
  auto report = wanted_report(nullptr, member_slice(), kBoth, "karmada-es-a");
  kube::set_label(report, kWords, "ServiceExport.MultiClusterService");
  EXPECT_EQ(wanted_report(report, member_slice(), kBoth, "karmada-es-a"), report);
}

TEST(SliceReport, GoesOnlyWhenNoCollectorHasIt) {
  const auto report = wanted_report(nullptr, member_slice(), kBoth, "karmada-es-a");
  const auto released = wanted_report(report, nullptr, {.exported = Interest::unwanted}, "karmada-es-a");
  EXPECT_EQ(kube::label(released, kWords), "MultiClusterService");
  EXPECT_EQ(kube::label(released, kForExport.name_label), "");
  EXPECT_EQ(kube::label(released, kForMultiCluster.name_label), "web");
  EXPECT_EQ(base::at(released, {"spec"}), base::at(report, {"spec"}));
  EXPECT_EQ(wanted_report(report, nullptr, kBoth, "karmada-es-a"), nullptr);
}

TEST(SliceReport, WhatCameFromAnotherClusterIsNeitherReportedNorOurs) {
  auto work = wanted_report(nullptr, member_slice(), kBoth, "karmada-es-a");
  kube::set_annotation(work, "endpointslice.karmada.io/provision-cluster", "b");
  EXPECT_FALSE(is_slice_report(work));
  auto slice = member_slice();
  kube::set_label(slice, "endpointslice.kubernetes.io/managed-by", "endpointslice-dispatch-controller.karmada.io");
  EXPECT_EQ(service_of_slice(slice), "");
}

}  // namespace
}  // namespace status
