#pragma once

#include "cli/commands.hpp"
#include "hub/reading.hpp"

// The flags by which `publish` and `fleet` reach a hub.
namespace cli {

// `--karmada-kubeconfig`, `--karmada-context` and `--clusters`, and after them a command's own.
std::vector<Option> with_hub_options(const std::vector<Option>& own);

// From the flags, else as kubectl would. Throws config::ConfigError.
kube::Endpoint operators_endpoint(const Arguments& arguments);

// Throws config::ConfigError.
hub::ClusterChoice cluster_choice(const Arguments& arguments);

}  // namespace cli
