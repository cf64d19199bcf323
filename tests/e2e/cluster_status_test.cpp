#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace e2e {
namespace {

class ClusterReports : public Site {
 protected:
  ClusterReports() {
    base::ensure(settings, {"status"}) = {{"updateFrequency", "200ms"},
                                          {"successThreshold", "400ms"},
                                          {"failureThreshold", "400ms"},
                                          {"leaseDuration", "1s"}};
  }

  void await_ready_status(std::string_view status) {
    eventually(status, [&] { return condition_status(hub().get(cluster_), "Ready") == status; });
  }
  [[nodiscard]] Json reported(base::Path path) const {
    return base::at(base::at(hub().get(cluster_), {"status"}), path);
  }
  [[nodiscard]] Json renew_time() const { return base::at(hub().get(lease_), {"spec", "renewTime"}); }

  const Json cluster_ = kube::new_object(work::kClusterApiVersion, "Cluster", "", cluster);
  const Json lease_ = kube::new_object("coordination.k8s.io/v1", "Lease", "karmada-cluster", cluster);
};

TEST_F(ClusterReports, FollowTheMemberAndWriteNothingAtRest) {
  const Agent& agent = start_agent();
  await_ready_status("True");
  EXPECT_THAT(base::to_json(reported({"apiEnablements"})), testing::HasSubstr("deployments"));
  EXPECT_EQ(agent.metric(fmt::format(R"(cluster_ready_state{{member_cluster="{}"}})", cluster)), 1);

  const Json node = member().create(kube::new_object("v1", "Node", "", cluster));
  member().patch_status(node, setting({"allocatable", "example.com/widgets"}, "2000"));
  member().define(cluster + ".example.com", "Fresh");
  eventually("the Node and the new kind are reported", [&] {
    return reported({"resourceSummary", "allocatable", "example.com/widgets"}) == "2k" &&
           base::to_json(reported({"apiEnablements"})).find(cluster + ".example.com/v1") != std::string::npos;
  });
  forget_requests();
  stays("only the Lease is written", [&] {
    return std::ranges::none_of(requests(hub()),
                                [](const Audited& each) { return each.resource == "clusters/status"; });
  });
  member().remove(node);

  member_link.cut();
  await_ready_status("False");
  EXPECT_NE(reported({"kubernetesVersion"}), nullptr);
  member_link.mend();
  await_ready_status("True");
}

TEST_F(ClusterReports, CorrectAHubThatLostTrackAndStopWithTheCluster) {
  start_agent();
  await_ready_status("True");
  hub().patch_status(cluster_, base::parse_json(R"({"remedyActions":["TrafficControl"],"conditions":[{"type":"Ready",
      "status":"Unknown","reason":"ClusterStatusUnknown","message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}]})"));
  await_ready_status("True");
  EXPECT_EQ(base::items(reported({"remedyActions"})).size(), 1);

  hub().erase(cluster_);
  eventually("renewals stop", [&] {
    const Json before = renew_time();
    std::this_thread::sleep_for(1s);
    return renew_time() == before;
  });
}

TEST_F(ClusterReports, TheLeaseIsLeanAndNeverGoesBackInTime) {
  const Json future = "2200-01-01T00:00:00.000000Z";
  hub().create(merged(lease_, setting({"spec", "renewTime"}, future)));
  start_agent();
  eventually("it is renewed", [&] { return renew_time() != future; });
  const Json lease = hub().get(lease_);
  EXPECT_GT(base::text(lease, {"spec", "renewTime"}), base::text(future));
  EXPECT_EQ(base::at(lease, {"metadata", "managedFields"}), nullptr);
  EXPECT_EQ(base::text(base::items(lease, {"metadata", "ownerReferences"}).at(0), {"uid"}),
            kube::uid_of(hub().get(cluster_)));

  hub().remove(lease_);
  eventually("it is made again", [&] { return hub().has(lease_); });
}

class SliceReports : public Site {
 protected:
  Json add_slice(std::string_view name) {
    Json slice = kube::new_object("discovery.k8s.io/v1", "EndpointSlice", ns, name);
    kube::set_label(slice, "kubernetes.io/service-name", "web");
    // As a slice inherits it from a propagated Service.
    kube::set_label(slice, work::kManaged, "true");
    base::ensure(slice, {"addressType"}) = "IPv4";
    return member().create(slice);
  }

  [[nodiscard]] Json report_of(const Json& slice) const {
    return hub().get(kube::new_object(work::kApiVersion, "Work", work_namespace, work::name_for(slice)));
  }
  [[nodiscard]] bool is_reported(const Json& slice) const {
    const Json report = report_of(slice);
    return !report.is_null() && !kube::is_terminating(report);
  }

  void provide_web() const {
    Json work = new_work("web", {kube::new_object("networking.karmada.io/v1alpha1", "MultiClusterService", ns, "web")});
    kube::set_label(work, "multiclusterservice.karmada.io/namespace", ns);
    kube::set_label(work, "multiclusterservice.karmada.io/name", "web");
    base::ensure(work, {"spec", "suspendDispatching"}) = true;
    hub().create(work);
  }
};

TEST_F(SliceReports, CatchUpAfterARestartAndNeverTouchTheSlice) {
  const Command gate = {"--feature-gates=MultiClusterService=true"};
  const Json kept = add_slice("kept");
  const Json dropped = add_slice("dropped");
  Agent& agent = start_agent(gate);
  deliver("unrelated", {config_map("unrelated")});
  EXPECT_THAT(requests(member()),
              testing::Not(testing::Contains(testing::Field(&Audited::resource, "endpointslices"))));
  provide_web();
  eventually("both are reported", [&] { return is_reported(kept) && is_reported(dropped); });

  agent.stop();
  member().remove(dropped);
  start_agent(gate);
  eventually("the missing one is withdrawn", [&] { return !is_reported(dropped); });

  const Json report = report_of(kept);
  hub().remove(report);
  hub().patch(report, setting({"metadata", "finalizers"}, nullptr));
  eventually("the report is made again",
             [&] { return is_reported(kept) && kube::uid_of(report_of(kept)) != kube::uid_of(report); });
  EXPECT_EQ(member().get(kept), kept);
}

TEST_F(SliceReports, LeaveAloneAnotherWorkOfTheSameName) {
  const Json slice = add_slice("taken");
  provide_web();
  const Json other = put_work(work::name_for(slice), {config_map("other")});
  const Agent& agent = start_agent({"--feature-gates=MultiClusterService=true"});
  eventually("the log says why", [&] { return agent.logged("is not a report"); });
  EXPECT_EQ(base::at(hub().get(other), {"spec"}), base::at(other, {"spec"}));
}

}  // namespace
}  // namespace e2e
