#include "controller/trial.hpp"

#include <algorithm>

namespace controller {

using namespace std::chrono_literals;

Trial::Moment Trial::Moment::now() {
  return {std::chrono::floor<base::Duration>(base::Clock::now().time_since_epoch()),
          std::chrono::floor<base::Duration>(base::wall_now().time_since_epoch())};
}

void Trial::advance(Moment now, bool runs) {
  // When the Work is found held, nothing says since when.
  if (running_since && runs) {
    const base::Duration passed = now.steady - running_since->steady;
    if (passed > 0ms && std::chrono::abs(now.wall - running_since->wall - passed) < 2s) spent += passed;
  }
  running_since = runs ? std::optional(now) : std::nullopt;
}

Trial Trial::from_stored(const base::Json& stored) {
  const auto time = [&](std::string_view field) { return base::Duration(base::integer(stored, {field})); };
  if (base::find(stored, {"steady"}) == nullptr) return {.spent = time("spent")};
  return {.spent = time("spent"), .running_since = Moment{time("steady"), time("wall")}};
}

base::Json Trial::to_stored() const {
  base::Object stored{{"spent", spent.count()}};
  if (running_since) stored.insert({{"steady", running_since->steady.count()}, {"wall", running_since->wall.count()}});
  return stored;
}

base::Duration trial_tick(base::Duration limit) { return std::clamp<base::Duration>(limit / 20, 1s, 30s); }

}  // namespace controller
