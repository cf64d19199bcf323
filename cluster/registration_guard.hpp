#pragma once

#include <functional>
#include <optional>

#include "cluster/registration.hpp"

namespace cluster {

// Follows whether the hub's Cluster still names this member. While it does not, or may not, the site's Works are
// neither read nor written.
class RegistrationGuard {
 public:
  // After `on_lost`, the cluster must be registered again.
  RegistrationGuard(kube::Client& hub, std::string cluster, std::function<void()> on_lost);
  // Settles each doubt. Never returns.
  base::Task<> run();

  // The two ends of register_cluster().
  void confirm(const Registered& registered);
  void note_refusal(std::string_view why);
  // The Cluster, whenever the hub shows it.
  void see(const base::Json& cluster);
  // The watch of Works has broken, and the site may change hands before it resumes.
  void doubt();

  [[nodiscard]] bool is_lost() const { return state_ == State::lost; }
  // Asked just before a request leaves for the hub.
  bool allows(const kube::Request& request);

 private:
  enum class State : std::uint8_t { held, doubted, lost };

  // False if the hub did not say.
  base::Task<bool> look();
  void open();

  kube::Client& hub_;
  std::string cluster_;
  std::string own_namespace_;
  std::function<void()> on_lost_;
  State state_ = State::held;
  std::optional<Registered> registered_;
  // The last Cluster that was seen while the registration was lost. It may be newer than the one that renews it.
  base::Json seen_meanwhile_;
  std::string refusal_;
  bool has_held_back_ = false;
  base::Event doubted_;
};

}  // namespace cluster
