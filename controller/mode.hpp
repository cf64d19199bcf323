#pragma once

#include <cstdint>

namespace controller {

enum class Mode : std::uint8_t {
  // Nothing is written.
  idle,
  // Stored Works are kept in force, but nothing is judged gone and nothing is reported.
  offline,
  // The list of Works is complete and current.
  online,
};

}  // namespace controller
