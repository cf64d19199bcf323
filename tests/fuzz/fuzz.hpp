#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "base/error.hpp"

// Included once by each target, which defines try_input(). It may refuse an input with base::Error and nothing else.
namespace fuzz {

void try_input(std::string_view input);

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", claim);
  std::abort();
}

// For a step that must not refuse.
template <class Step>
auto without_refusal(Step step) noexcept {
  return step();
}

}  // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    fuzz::try_input({reinterpret_cast<const char*>(bytes), size});
  } catch (const base::Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
