#pragma once

#include <string>

#include "kube/client.hpp"

namespace controller {

// The agent's writes to Works on the hub, with no more verbs than `karmadactl register` grants.
class HubWorks {
 public:
  // At most `slots` requests are in flight, so that a hub that hangs leaves workers free to repair the member.
  HubWorks(kube::Client& hub, std::string_view cluster, int slots);

  [[nodiscard]] const std::string& ns() const { return ns_; }
  [[nodiscard]] std::string path(std::string_view name = {}) const;
  [[nodiscard]] bool link_up() const { return hub_.link_up(); }

  // Replaces the status if the Work is still at this version. The reply holds the Work's metadata.
  base::Task<kube::Reply> write_status(const std::string& name, std::string_view version, const base::Json& status);
  // Adds or removes our finalizer. Gives the Work as it then is, or null if the one with this UID is gone.
  // Throws base::Error.
  base::Task<base::Json> set_finalizer(const std::string& name, std::string uid, bool present);

 private:
  base::Task<kube::Reply> send(kube::Request request);

  kube::Client& hub_;
  std::string ns_;
  int free_slots_;
  bool stalled_ = false;
  base::Signal freed_;
};

}  // namespace controller
