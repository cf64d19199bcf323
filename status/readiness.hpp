#pragma once

#include <cstdint>
#include <string>

#include "interpret/interpreter.hpp"

namespace status {

// Whether an object has become what it was asked to be, by the conventions of kstatus.
struct Readiness {
  enum class State : std::uint8_t {
    unknown,
    ready,
    progressing,
    // Waiting will not help.
    failed,
  };
  State state = State::unknown;
  // Empty if it is ready.
  std::string cause;
};

Readiness readiness_of(const base::Json& live, interpret::Health health);

}  // namespace status
