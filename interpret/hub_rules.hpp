#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "kube/client.hpp"

namespace interpret {

// Follows the hub's customizations and webhook configurations, and the Services that those webhooks name, from
// construction to destruction.
class HubRules {
 public:
  // Gets Configuration::hub once all of it has been listed, and again whenever it changes.
  using Listener = std::function<void(const base::Json&)>;

  HubRules(kube::Client& hub, Listener listener);
  HubRules(const HubRules&) = delete;
  HubRules& operator=(const HubRules&) = delete;

 private:
  class Mirror;
  void follow_services();
  void publish();

  kube::Client& hub_;
  Listener listener_;
  std::shared_ptr<Mirror> customizations_;
  std::shared_ptr<Mirror> webhooks_;
  // By "namespace/name".
  std::map<std::string, std::shared_ptr<Mirror>> services_;
  std::optional<std::uint64_t> published_;
};

}  // namespace interpret
