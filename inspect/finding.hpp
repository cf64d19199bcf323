#pragma once

#include <cstdint>
#include <string>

#include "kube/certificate.hpp"

namespace inspect {

// One line of `worksync check`.
struct Finding {
  enum class Level : std::uint8_t { ok, warning, problem };

  Level level = Level::ok;
  std::string subject;
  std::string detail;
  // Empty when it is ok.
  std::string remedy;
};

// A certificate that is not valid now is a problem. One in the last fifth of its life, and within 30 days of its end,
// is a warning.
Finding judge_certificate(std::string subject, const kube::Certificate& certificate, base::WallTime now,
                          std::string remedy);

}  // namespace inspect
