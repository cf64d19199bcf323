#pragma once

#include "controller/prerequisites.hpp"

namespace controller {

// What a pass leaves for the controller.
struct Reconciled {
  Requeue requeue;
  bool asked_member = false;
  // What it waits for.
  Prerequisites::Names namespaces;
  Prerequisites::Names groups;
  // Some step waits for Works that are yet to arrive.
  bool awaits_claims = false;
};

// How soon to look again at what no watch may show.
inline constexpr base::Duration kPoll = std::chrono::seconds(30);

}  // namespace controller
