#pragma once

#include <cstdint>
#include <string>

#include "interpret/interpreter.hpp"

namespace status {

// Whether an object has become what its manifest asks. docs/reference/readiness.md has the rules as a table.
struct Readiness {
  enum class State : std::uint8_t {
    unknown,
    ready,
    progressing,
    // Waiting will not help.
    failed,
  };
  // The numbers are stored.
  enum class Caveat : std::uint8_t {
    none,
    // It is ready because its manifest asks it to do nothing.
    suspended,
    // It is a Pod that is ready and has not ended.
    running,
    // It is called progressing only because the truth is not known yet.
    unconfirmed,
  };

  State state = State::unknown;
  // Empty if it is ready.
  std::string cause;
  Caveat caveat = Caveat::none;
  // What is wrong with its worst Pod, or empty.
  std::string evidence;

  [[nodiscard]] bool meets_dependency() const { return state == State::ready && caveat != Caveat::suspended; }
  // For a Job or a Pod: it has run to its end and succeeded. Any other kind only has to meet a dependency.
  [[nodiscard]] bool has_completed() const { return state == State::ready && caveat == Caveat::none; }
};

// The most evidence in one message. With the causes around it, that of one workload stays under 2 KiB.
inline constexpr std::size_t kMostEvidence = 1400;

// `manifest` is the object itself if no Work writes it.
Readiness readiness_of(const base::Json& live, const base::Json& manifest, const interpret::Reflection& reflection);

// False while the status names an earlier generation, or a workload's names none.
bool controller_has_seen_spec(const base::Json& live);
// Whether the status, or one of its conditions, says that it is about the present spec.
bool status_names_generation(const base::Json& live);

}  // namespace status
