#include "cluster/lease_observer.hpp"

#include <algorithm>

namespace cluster {
namespace {

// Longer than the 2.4 s that a Kubernetes election leaves between renewals unless told otherwise.
constexpr std::chrono::seconds kTimeToShowLife{3};

}  // namespace

void LeaseObserver::see(const base::Json& lease, base::Clock::time_point now,
                        std::optional<base::WallTime> server_time) {
  const auto spec = base::hash_json(base::at(lease, {"spec"}));
  const auto before = std::exchange(last_spec_, spec);
  if (spec == before) return;
  std::chrono::seconds duration(
      std::clamp<std::int64_t>(base::integer(lease, {"spec", "leaseDurationSeconds"}, 15), 0, 1'000'000));
  const auto renewed = base::parse_timestamp(base::text(lease, {"spec", "renewTime"}));
  if (before == 0 && server_time && renewed && *renewed + duration < *server_time)
    duration = std::min(duration, kTimeToShowLife);
  expires_ = holder_of(lease).empty() ? base::Clock::time_point() : now + duration;
}

}  // namespace cluster
