#pragma once

#include "hub/publish_run.hpp"
#include "hub/readiness_wait.hpp"
#include "hub/reading.hpp"

namespace hub {

// Brings a hub to what an input gives, in two passes over the bindings and the sites. Each throws base::Error.
class Publisher {
 public:
  Publisher(kube::Client& hub, const PublishOptions& options, PublishOutput& output)
      : run_{.hub = hub, .options = options, .output = output} {}

  // Reads the Clusters, and chooses the sites. The input must outlive the publisher.
  base::Task<> prepare(const policy::Input& input, const policy::RenderOptions& rendering, const ClusterChoice& choice);
  // Writes nothing, and throws if anything cannot be rendered, is too large or in the way, or if too much would go.
  base::Task<> check();
  base::Task<> write();

  [[nodiscard]] const std::vector<SitePlan>& sites() const { return sites_; }

 private:
  using Clusters = std::map<std::string, base::Json, std::less<>>;

  base::Task<> render_from_hub(const policy::Input& input, const policy::RenderOptions& rendering,
                               const Clusters& registered);
  void render_from_input_alone(const policy::Input& input, const policy::RenderOptions& rendering,
                               const Clusters& registered);
  base::Task<> for_each_site(bool checks);
  base::Task<bool> next_site(bool checks, std::size_t& next);
  base::Task<> write_labels(const SitePlan& site);
  base::Task<> look_beyond_the_sites();
  base::Task<bool> make_next_namespace();
  base::Task<> settle_bindings(bool checks);
  base::Task<bool> settle_next_binding(bool checks, policy::ObjectStream& next, policy::HubObjects& on_hub);
  base::Task<bool> prune_next_binding();

  PublishRun run_;
  // The set's Works at any other site are then stale.
  bool whole_fleet_ = false;
  std::vector<SitePlan> sites_;
  bool bindings_change_ = false;
  std::size_t unchanged_bindings_ = 0;
  policy::HubObjects stale_bindings_;
};

}  // namespace hub
