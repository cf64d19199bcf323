#pragma once

#include <string>

#include "kube/json.hpp"
#include "kube/time.hpp"

namespace cluster {

std::string lease_path(std::string_view space, std::string_view name = {});
inline std::string_view holder_of(const kube::Json& lease) { return kube::text(lease, {"spec", "holderIdentity"}); }

// Tells whether a Lease's holder is alive by whether the Lease keeps changing, so that nobody's wall clock matters.
class LeaseObserver {
 public:
  // `lease` is null if there is none. With the server's time, a Lease that at first sight ran out long ago is given
  // only a few seconds to prove otherwise, rather than its whole duration.
  void see(const kube::Json& lease, kube::Clock::time_point now, std::optional<kube::WallTime> server_time = {});
  [[nodiscard]] bool held(kube::Clock::time_point now) const { return now < expires_; }
  [[nodiscard]] kube::Clock::time_point expires() const { return expires_; }

 private:
  std::uint64_t last_spec_ = 0;
  kube::Clock::time_point expires_;
};

}  // namespace cluster
