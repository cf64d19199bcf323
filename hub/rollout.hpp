#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/json.hpp"

// How a Work fares at its site, as far as the hub can tell.
namespace hub {

enum class RolloutState : std::uint8_t { ready, progressing, behind, held, failed };
inline constexpr std::array<std::string_view, 5> kRolloutStates{"ready", "progressing", "behind", "held", "failed"};

struct Rollout {
  RolloutState state = RolloutState::behind;
  std::string cause;
  // Its agent has said that this very generation is applied and ready. A Work that is held may have arrived before.
  bool arrived = false;
  // It was rolled back, or an object has failed for good, so waiting is of no use.
  bool is_lost = false;
};

Rollout rollout_of(const base::Json& work);

// Such as "Deployment shop/web and 2 more".
std::string describe_objects(const base::Json& work);

}  // namespace hub
