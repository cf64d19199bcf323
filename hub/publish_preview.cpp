#include "hub/publish_preview.hpp"

#include "hub/publish_requests.hpp"

namespace hub {

base::Task<> PublishPreview::show(kube::Client& hub, std::string_view site, const policy::PublishStep& step) const {
  using Action = policy::PublishStep::Action;
  if (!is_wanted() || step.action == Action::none || step.action == Action::read) co_return;
  base::Json before;
  if (step.action == Action::update || step.action == Action::prune)
    before = co_await read_whole_object(hub, step.object);
  const base::Json gone;
  work(site, before, step.action == Action::prune ? gone : step.object);
}

void PublishPreview::show_labels(std::string_view site, const base::Json& patch) const {
  for (const auto& label : base::fields(patch, {"metadata", "labels"})) {
    const std::string_view key = label.key();
    if (label.value().is_null()) {
      note(site, "unlabel", fmt::format("Cluster {}", key));
    } else {
      note(site, "label", fmt::format("Cluster {}={}", key, base::text(label.value())));
    }
  }
}

}  // namespace hub
