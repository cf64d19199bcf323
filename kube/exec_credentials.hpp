#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "kube/endpoint.hpp"
#include "kube/kubeconfig.hpp"

namespace kube {

// The value of an Authorization header. Throws Error if a header cannot carry the token.
std::string bearer(std::string_view token);

// Runs the plugin when first asked, and again when its answer expires or is refused.
std::shared_ptr<Credentials> exec_credentials(ExecPlugin plugin, const Access::Cluster& cluster,
                                              base::Duration time_limit = std::chrono::seconds(30));

}  // namespace kube
