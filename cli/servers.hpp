#pragma once

#include <optional>

#include "config/endpoints.hpp"
#include "kube/client.hpp"

namespace cli {

// The servers that the settings lead to. Throws config::ConfigError.
struct Servers {
  explicit Servers(const config::Settings& settings)
      : member(config::member_endpoint(settings),
               {.name = "member", .rate = settings.cluster.qps, .burst = settings.cluster.burst}) {
    if (!settings.directory.empty()) return;
    hub_client.emplace(config::hub_endpoint(settings),
                       kube::ClientOptions{.name = "hub", .rate = settings.hub.qps, .burst = settings.hub.burst});
  }

  // Null when a folder is the source.
  kube::Client* hub() { return hub_client ? &*hub_client : nullptr; }

  kube::Client member;
  std::optional<kube::Client> hub_client;
};

}  // namespace cli
