#pragma once

#include <optional>

#include "config/settings.hpp"
#include "kube/client.hpp"

namespace inspect {

// A command's way to one server. Nothing here throws: a command reports what is wrong and goes on.
class Link {
 public:
  enum class To : std::uint8_t { member, hub };
  enum class Fault : std::uint8_t { none, kubeconfig, unreachable, credentials };

  Link(const config::Settings& settings, To server);

  // Finds out, within a few seconds, whether the server answers and takes the credentials.
  base::Task<> probe();

  [[nodiscard]] bool up() const { return fault == Fault::none; }
  [[nodiscard]] std::string url() const { return client ? client->endpoint().url : std::string(); }

  const std::string name;
  // Empty if the kubeconfig cannot be used.
  std::optional<kube::Client> client;
  Fault fault = Fault::none;
  std::string cause;
};

// Both links, probed. There is no hub when a folder is the source.
struct Links {
  enum class Hub : std::uint8_t { probed, unprobed };
  explicit Links(const config::Settings& settings, Hub with_hub = Hub::probed);

  // Why the hub's Works for this cluster are another member's. Empty if they are not, or if a server does not tell.
  std::string why_displaced(std::string_view cluster_name);

  Link member;
  std::optional<Link> hub;
};

}  // namespace inspect
