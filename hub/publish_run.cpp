#include "hub/publish_run.hpp"

#include "base/text.hpp"

namespace hub {

void PublishRun::add_obstacle(std::string_view cause) {
  constexpr std::size_t kLongestObstacles = 4000;
  if (obstacles.size() >= kLongestObstacles) return;
  obstacles.append(obstacles.empty() ? "" : ". ").append(base::shortened(cause, kLongestObstacles));
}

void PublishRun::note_planned(const StepResult& result) {
  if (result.hub_unavailable) base::fail("nothing was written: {}", result.failure);
  if (!result.failure.empty()) add_obstacle(result.failure);
  const auto ns = kube::namespace_of(result.step.object);
  if (result.step.action == policy::PublishStep::Action::create && !ns.empty()) namespaces.emplace(ns);
}

void PublishRun::tell(const kube::ObjectKey& key, policy::PublishStep::Action action, const StepResult& result) {
  outages += result.hub_unavailable ? 1 : 0;
  output.tell(key, action, result.failure);
}

bool PublishRun::has_lost_the_hub() const {
  // Each has taken seconds of retries, and a fleet has thousands of Works.
  constexpr std::size_t kMostOutages = 32;
  return outages >= kMostOutages || (output.failed() && !hub.link_up());
}

}  // namespace hub
