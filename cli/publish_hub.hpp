#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kube/client.hpp"
#include "policy/publication.hpp"

// The requests that `publish` makes. Reads throw base::Error.
namespace cli {

// Without those that are being deleted.
base::Task<std::vector<base::Json>> read_hub_clusters(kube::Client& hub);
base::Task<policy::HubObjects> read_bindings_and_works(kube::Client& hub);
// A step for each Namespace that these steps need and the hub lacks.
base::Task<std::vector<policy::PublishStep>> namespace_steps(kube::Client& hub,
                                                             const std::vector<policy::PublishStep>& steps);

// Gets each step as it ends, with the reason if it failed.
using StepReport = std::function<void(const policy::PublishStep&, std::string_view failure)>;

// Several at a time. A refused step stops no other; a hub that does not answer stops them all.
base::Task<> take_steps(kube::Client& hub, std::span<const policy::PublishStep> steps, std::string set,
                        StepReport report);

}  // namespace cli
