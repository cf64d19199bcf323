#include "base/text.hpp"
#include "tests/e2e/harness/releases.hpp"
#include "tests/support/yaml.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Kubernetes' own controllers make the Pods, and the tests stand in for the kubelet.
class Readiness : public Releases {
 protected:
  [[nodiscard]] Json object(std::string_view api_version, std::string_view kind, std::string_view name,
                            std::string_view rest) const {
    return merged(kube::new_object(api_version, kind, ns, name), support::yaml(rest));
  }
  [[nodiscard]] Json workload(std::string_view kind, std::string_view image, std::string_view spec = "") const {
    return object(
        "apps/v1", kind, "app",
        fmt::format("spec: {{selector: {{matchLabels: {{app: app}}}}, template: {{metadata: {{labels: {{app: app}}}}, "
                    "spec: {{tolerations: [{{operator: Exists}}], containers: [{{name: main, image: '{}', envFrom: "
                    "[{{secretRef: {{name: sites}}}}]}}]}}}}, {}}}",
                    image, spec));
  }
  static Json on_trial(const Json& manifest, std::string_view time) {
    return annotated(manifest, work::kRollbackAfter, time);
  }
  static std::string why_unready(const Json& work) { return condition_message(hub().get(work), "Ready"); }
  static std::string_view image_of(const Json& pod) {
    return base::text(base::items(pod, {"spec", "containers"}).front(), {"image"});
  }

  void crash(const Json& pod, int restarts) const {
    Json status = support::yaml(fmt::format(
        "{{phase: Running, conditions: [{{type: Ready, status: 'False'}}], containerStatuses: [{{name: main, image: a, "
        "imageID: a, ready: false, restartCount: {}, state: {{waiting: {{reason: CrashLoopBackOff}}}}, "
        "lastState: {{terminated: {{exitCode: 3, message: {}}}}}}}]}}",
        restarts, base::to_json(Json(last_words))));
    member().patch_status(pod, status);
  }
  // Starts each new Pod, of which those with the image `bad` crash, until the condition holds.
  void run_pods_until(std::string_view what, const std::function<bool()>& holds) const {
    eventually(what, [&] {
      for (const Json& pod : member().list("v1", "Pod", ns)) {
        if (base::text(pod, {"status", "phase"}) != "Pending") continue;
        if (image_of(pod) == "bad") {
          crash(pod, 3);
        } else if (base::to_json(base::at(pod, {"spec", "affinity"})).find(ns + "-off") == std::string::npos) {
          member().patch_status(pod, support::yaml("{phase: Running, conditions: [{type: Ready, status: 'True'}]}"));
        }
      }
      return holds();
    });
  }
  void run_pods_until_ready(const Json& work) const {
    run_pods_until("the Work is ready", [&] {
      const Json now = hub().get(work);
      return is_judged(now, "True") && condition_status(now, "Ready") == "True";
    });
  }
  [[nodiscard]] Json pod(std::string_view name) const { return member().get(kube::new_object("v1", "Pod", ns, name)); }
  [[nodiscard]] bool runs(std::string_view name, std::string_view image) const {
    const Json live = pod(name);
    return !live.is_null() && image_of(live) == image && base::text(live, {"status", "phase"}) == "Running";
  }

  std::string last_words = "no such column";
};

TEST_F(Readiness, ACustomObjectsLastStatusMeetsNoDependencyAlsoAfterAKill) {
  const std::string group = ns + ".example.com";
  member().define(group, "Kiln");
  const auto release = [&](const std::string& heat) {
    return std::vector{object(group + "/v1", "Kiln", "kiln", "spec: {heat: " + heat + "}"),
                       annotated(config_map("pot", heat), work::kDependsOn, "Kiln." + group + "/kiln")};
  };
  Agent& agent = start_agent();
  const Json work = put_work("app", release("low"));
  await_hold(work, "WaitingForDependency");
  stays("the lack of a status does not count", [&] { return live_value("pot").empty(); });
  member().patch_status(release("low")[0], support::yaml("conditions: [{type: Ready, status: 'True'}]"));
  eventually("a changed status counts at once", [&] { return live_value("pot") == "low"; }, 4s);

  await_hold(revise(work, release("high")), "WaitingForDependency");
  agent.kill();
  start_agent();
  stays("the old status does not count", [&] { return live_value("pot") == "low"; }, 4s);
  await_ready_work(work);
  EXPECT_EQ(live_value("pot"), "high");
}

TEST_F(Readiness, ATrialThatIsShorterThanTheWaitForAnOperatorIsNotLost) {
  const std::string group = ns + ".example.com";
  member().define(group, "Kiln");
  const auto kiln = [&](const std::string& heat) {
    return object(group + "/v1", "Kiln", "kiln", "spec: {heat: " + heat + "}");
  };
  start_agent();
  const Json work = deliver("app", {kiln("low")});
  member().patch_status(kiln("low"), support::yaml("conditions: [{type: Ready, status: 'True'}]"));
  await_ready_work(work);
  await_ready_work(revise(work, {on_trial(kiln("high"), "3s")}));
}

TEST_F(Readiness, APauseLeavesAHealthyReleaseReadyUntilSomebodyEditsIt) {
  start_agent();
  const Json work =
      deliver("app", {app("app:2"), annotated(config_map("till"), "worksync.io/ignore-fields", "/data/value")});
  become_ready(app(""));
  await_ready_work(work);
  member().patch(app(""), annotated({}, work::kPaused, "to look into it"));
  await_hold(work, "PausedLocally");
  member().patch(config_map("till"), setting({"data", "value"}, "the site's"));
  become_ready(app(""));
  await_ready_work(work);
  stays("it is ready", [&] { return condition_status(hub().get(work), "Ready") == "True"; });

  member().patch(app(""), setting({"spec"}, base::at(app("app:1"), {"spec"})));
  become_ready(app(""));
  eventually("the edit is named", [&] { return why_unready(work).ends_with("/containers/0/image"); });
  member().patch(app(""), setting({"spec"}, base::at(app("app:2"), {"spec"})));
  become_ready(app(""));
  await_ready_work(work);
}

TEST_F(Readiness, ASuspendedJobIsReadyAndMeetsNoDependency) {
  start_agent();
  await_ready_work(put_work("restore", {merged(job("restore"), setting({"spec", "suspend"}, true))}));
  const Json waiting = put_work("app", {annotated(config_map("till"), work::kDependsOn, "Job/restore")});
  EXPECT_THAT(await_hold(waiting, "WaitingForDependency"), HasSubstr("which is suspended"));
}

TEST_F(Readiness, AClaimThatBindsLateIsReadyUnlessAPodWaitsForIt) {
  const auto claim = [&](std::string_view name) {
    return object(
        "v1", "PersistentVolumeClaim", name,
        "spec: {storageClassName: " + ns + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}");
  };
  member().create(object(
      "v1", "Pod", "user",
      "spec: {containers: [{name: a, image: a}], volumes: [{name: a, persistentVolumeClaim: {claimName: used}}]}"));
  start_agent();
  const Json idle = deliver("idle", {claim("idle")});
  EXPECT_THAT(why_unready(idle), HasSubstr("not bound"));
  member().create(merged(kube::new_object("storage.k8s.io/v1", "StorageClass", "", ns),
                         support::yaml("{provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer}")));
  await_ready_work(idle);
  EXPECT_THAT(why_unready(deliver("used", {claim("used")})), HasSubstr("not bound"));
  member().create(claim("sites"));
  deliver("app",
          {annotated(config_map("till"), work::kDependsOn, "PersistentVolumeClaim/idle, PersistentVolumeClaim/sites")});
}

TEST_F(Readiness, ANodeThatIsOffDoesNotHoldUpADaemonSetThatToleratesIt) {
  const Json on = member().create(kube::new_object("v1", "Node", "", ns + "-on"));
  const Json off = member().create(kube::new_object("v1", "Node", "", ns + "-off"));
  const std::shared_ptr<void> at_the_end(nullptr, [&](void*) {
    member().remove(on);
    member().remove(off);
  });
  member().patch_status(off, support::yaml("conditions: [{type: Ready, status: 'False'}]"));
  start_controllers(member(), "daemonset");
  start_agent();
  const Json work = deliver("app", {workload("DaemonSet", "good")});
  run_pods_until("only that node lacks it",
                 [&] { return why_unready(work).find("are available; Pod") != std::string::npos; });
  member().patch_status(off, support::yaml("conditions: [{type: Ready, status: Unknown}]"));
  run_pods_until_ready(work);
  run_pods_until_ready(
      revise(work, {workload("DaemonSet", "better", "updateStrategy: {rollingUpdate: {maxUnavailable: 2}}")}));
}

TEST_F(Readiness, ARollbackHealsAStatefulSetWithTheHubAwayAndAfterAKill) {
  start_controllers(member(), "statefulset");
  Agent& agent = start_agent();
  const Json work = deliver("app", {workload("StatefulSet", "good", "replicas: 2")});
  run_pods_until_ready(work);
  const Json untouched = pod("app-0");
  await_applied(revise(work, {on_trial(workload("StatefulSet", "bad", "replicas: 2"), "4s")}));
  hub_link.cut();
  run_pods_until("it goes back",
                 [&] { return runs("app-1", "bad") && live_image(workload("StatefulSet", "")) == "good"; });
  agent.kill();
  start_agent();
  run_pods_until("the good Pod is back", [&] { return runs("app-1", "good"); });
  EXPECT_EQ(kube::uid_of(pod("app-0")), kube::uid_of(untouched));
}

TEST_F(Readiness, AFixedReleaseHealsAStatefulSetButNotUnderAPauseOrInADiff) {
  start_controllers(member(), "statefulset");
  start_agent();
  const Json work = deliver("app", {workload("StatefulSet", "bad")});
  run_pods_until("it crashes", [&] { return runs("app-0", "bad"); });
  run_command({"pause"});
  member().patch(workload("StatefulSet", "good"),
                 setting({"spec"}, base::at(workload("StatefulSet", "good"), {"spec"})));
  revise(work, {workload("StatefulSet", "good")});
  run_command({"diff"});
  stays("the Pod is left alone", [&] { return runs("app-0", "bad"); }, 5s);
  run_command({"resume"});
  run_pods_until_ready(work);
  EXPECT_TRUE(runs("app-0", "good"));
}

TEST_F(Readiness, TheHubLearnsWhyWithoutSecretsAndWithoutAWriteForEachRestart) {
  last_words = "no such column, says released-value " + base::to_base64("released-value") + " sites-value \x1b[2J" +
               std::string(3000, '.');
  member().create(object("v1", "Secret", "sites", "stringData: {a: sites-value}"));
  start_controllers(member(), "deployment,replicaset");
  start_agent();
  deliver("secret", {object("v1", "Secret", "released", "stringData: {a: released-value}")});
  const Json work = deliver("app", {workload("Deployment", "good")});
  run_pods_until_ready(work);
  forget_requests();
  stays("it is ready", [&] { return condition_status(hub().get(work), "Ready") == "True"; }, 4s);
  for (const Audited& each : requests(member())) EXPECT_NE(each.resource, "pods") << each;

  revise(work, {on_trial(workload("Deployment", "bad"), "15s")});
  run_pods_until("the hub is told", [&] { return why_unready(work).find("CrashLoopBackOff") != std::string::npos; });
  const std::string said = why_unready(work);
  EXPECT_THAT(said, HasSubstr("exit code 3, 3 restarts: no such column, says *** *** *** \\x1b[2J"));
  for (const Json& each : member().list("v1", "Pod", ns)) {
    if (image_of(each) == "bad") crash(each, 4);
  }
  stays("a restart is no news", [&] { return why_unready(work) == said; }, 5s);

  const std::string cause = await_refusal(work);
  EXPECT_THAT(cause,
              AllOf(HasSubstr("Rolled back"), HasSubstr("4 restarts: no such column"), Not(HasSubstr("-value"))));
  EXPECT_LE(cause.size(), 2048);
  EXPECT_THAT(run_command({"status"}).output, HasSubstr("CrashLoopBackOff"));
}

}  // namespace
}  // namespace e2e
