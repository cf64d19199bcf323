#include "tests/e2e/harness/releases.hpp"

#include "tests/support/yaml.hpp"

namespace e2e {

Json Releases::job(std::string_view name, std::string_view image) const {
  Json made = kube::new_object("batch/v1", "Job", ns, name);
  base::ensure(made, {"spec", "template", "spec"}) =
      support::yaml(fmt::format("{{restartPolicy: Never, containers: [{{name: main, image: '{}'}}]}}", image));
  return made;
}

std::string Releases::live_image(const Json& object) {
  const Json live = member().get(object);
  const auto& containers = base::items(live, {"spec", "template", "spec", "containers"});
  return containers.empty() ? "" : std::string(base::text(containers.front(), {"image"}));
}

void Releases::await_image(const Json& object, std::string_view image) {
  eventually(fmt::format("{} has the image '{}'", kube::name_of(object), image),
             [&] { return live_image(object) == image; });
}

void Releases::finish(const Json& job, bool succeeded) {
  eventually("the Job exists", [&] { return member().has(job); });
  member().patch_status(job, support::yaml(succeeded ? R"({startTime: "2026-01-01T00:00:00Z", succeeded: 1,
      completionTime: "2026-01-01T00:01:00Z", conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]})"
                                                     : R"({startTime: "2026-01-01T00:00:00Z", failed: 1,
      conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True", message: out of tries}]})"));
}

void Releases::become_ready(const Json& deployment) {
  Json status = support::yaml("{replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}");
  base::ensure(status, {"observedGeneration"}) = base::integer(member().get(deployment), {"metadata", "generation"});
  member().patch_status(deployment, status);
}

void Releases::await_ready_work(const Json& work) {
  eventually("the Work is ready", [&] {
    const Json now = hub().get(work);
    return is_judged(now, "True") && condition_status(now, "Ready") == "True";
  });
}

}  // namespace e2e
