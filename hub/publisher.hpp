#pragma once

#include <set>
#include <string>
#include <vector>

#include "hub/publish_output.hpp"
#include "hub/publish_requests.hpp"
#include "hub/readiness_wait.hpp"
#include "hub/reading.hpp"
#include "policy/render.hpp"

namespace hub {

// Brings a hub to what an input gives, in three passes over the bindings and the sites. Each pass reads and renders
// afresh, so that only a few objects are held at a time. Each throws base::Error.
class Publisher {
 public:
  struct Options {
    std::string set;
    bool dry_run = false;
    bool prunes = false;
    bool allows_mass_prune = false;
    // Told of each Work, unless it is null.
    ReadinessWait* release = nullptr;
  };

  Publisher(kube::Client& hub, policy::HubRenderer& renderer, const ClusterChoice& choice, PublishOutput& output,
            Options options);

  // Writes nothing, and throws if anything cannot be rendered, is too large or in the way, or if too much would go.
  base::Task<> check();
  base::Task<> write();
  base::Task<> prune();
  // In place of prune().
  void list_stale(std::string_view remark);

 private:
  // The bindings, or the Works of one namespace.
  struct Batch {
    // Empty for the bindings.
    std::string ns;
    // Null for the bindings, and for a namespace whose Cluster is no longer registered.
    const base::Json* cluster = nullptr;
    bool has_changes = false;
    std::size_t unchanged = 0;
    std::vector<kube::ObjectKey> stale;
    // The stale Works of Namespaces and CRDs. A site lets go of one that still holds another Work's objects.
    std::vector<kube::ObjectKey> stale_last;
  };
  using Pass = base::Task<> (Publisher::*)(Batch&);

  base::Task<> for_each_site(Pass pass, std::string_view doing);
  base::Task<bool> next_site(Pass pass, std::string_view doing, std::size_t& next);
  base::Task<policy::HubObjects> read(const Batch& batch);
  policy::ObjectStream render(const Batch& batch, const policy::HubObjects& on_hub);
  base::Task<StepResult> publish_object(const Batch& batch, base::Json rendered, policy::HubObjects& on_hub,
                                        bool writes);

  base::Task<> check_batch(Batch& batch);
  base::Task<base::Json> with_objects(base::Json work);
  base::Task<> find_stale_works(Batch& batch, const policy::HubObjects& unwanted, const policy::KeptWorks& kept,
                                policy::PruneCount& count);
  void add_obstacle(std::string_view cause);
  base::Task<> look_beyond_the_sites();
  base::Task<bool> make_next_namespace();
  base::Task<> write_batch(Batch& batch);
  base::Task<bool> write_next(const Batch& batch, policy::ObjectStream& next, policy::HubObjects& on_hub);
  base::Task<> prune_batch(Batch& batch);
  base::Task<bool> prune_next(Batch& batch, policy::HubObjects& on_hub);
  [[nodiscard]] std::size_t writers_for(const Batch& batch) const;
  [[nodiscard]] bool has_lost_the_hub() const { return output_.failed() && !hub_.link_up(); }

  kube::Client& hub_;
  policy::HubRenderer& renderer_;
  const bool whole_fleet_;
  PublishOutput& output_;
  const Options options_;
  Batch bindings_;
  std::vector<Batch> sites_;
  // Where something is to be created.
  std::set<std::string> namespaces_;
  std::string obstacles_;
  bool prunes_too_much_ = false;
};

}  // namespace hub
