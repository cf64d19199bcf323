#pragma once

#include <map>
#include <optional>
#include <string>

#include "kube/list.hpp"

// Which sites are calling in, by their Leases on the hub.
namespace hub {

// A Lease bears the site's own time. So a renewal that is seen to happen counts for more than its date, and a date in
// the future proves nothing. Every `now` is the hub's.
class Heartbeats {
 public:
  // `fresh`: it was written just now, as an event of a watch is.
  void see(const base::Json& lease, base::WallTime now, bool fresh = false);

  [[nodiscard]] bool is_connected(std::string_view cluster, base::WallTime now) const;
  // Empty if it has no Lease.
  [[nodiscard]] std::optional<base::WallTime> last_seen(std::string_view cluster) const;
  // For a Lease that is dated in the future, how long a live agent may take to renew it. Else zero.
  [[nodiscard]] base::Duration time_to_tell(std::string_view cluster) const;

 private:
  struct Heartbeat {
    base::WallTime written;
    std::optional<base::WallTime> believed;
    std::chrono::seconds duration{0};
  };

  std::map<std::string, Heartbeat, std::less<>> by_cluster_;
};

// The hub's clock, since that of an operator's laptop has nothing to do with the Leases.
class HubClock {
 public:
  void set_by(const kube::Reply& reply);
  [[nodiscard]] base::WallTime now() const { return base::wall_now() + lead_; }

 private:
  std::chrono::microseconds lead_{0};
};

kube::Selection cluster_leases();
// Sets the clock too. Throws base::Error.
base::Task<> read_heartbeats(kube::Client& hub, Heartbeats& heartbeats, HubClock& clock);

// Such as "3m ago", or "never".
std::string describe_last_seen(std::optional<base::WallTime> seen, base::WallTime now);

}  // namespace hub
