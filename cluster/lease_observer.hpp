#pragma once

#include <string>

#include "base/json.hpp"
#include "base/time.hpp"
#include "kube/request.hpp"

namespace cluster {

using kube::lease_path;
inline std::string_view holder_of(const base::Json& lease) { return base::text(lease, {"spec", "holderIdentity"}); }

// Tells whether a Lease's holder is alive by whether the Lease keeps changing, so that nobody's wall clock matters.
class LeaseObserver {
 public:
  // `lease` is null if there is none. With the server's time, a Lease that at first sight ran out long ago is given
  // only a few seconds to prove otherwise, rather than its whole duration.
  void see(const base::Json& lease, base::Clock::time_point now, std::optional<base::WallTime> server_time = {});
  [[nodiscard]] bool held(base::Clock::time_point now) const { return now < expires_; }
  [[nodiscard]] base::Clock::time_point expires() const { return expires_; }

 private:
  std::uint64_t last_spec_ = 0;
  base::Clock::time_point expires_;
};

}  // namespace cluster
