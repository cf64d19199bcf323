#include "inspect/finding.hpp"

namespace inspect {

Finding judge_certificate(std::string subject, const kube::Certificate& certificate, base::WallTime now,
                          std::string remedy) {
  const std::string end = base::timestamp(certificate.not_after);
  if (now < certificate.not_before) {
    return {Finding::Level::problem, std::move(subject),
            "is not valid before " + base::timestamp(certificate.not_before), "set this host's clock"};
  }
  if (now > certificate.not_after)
    return {Finding::Level::problem, std::move(subject), "expired at " + end, std::move(remedy)};
  const auto left = certificate.not_after - now;
  if (left < std::chrono::days(30) && left < (certificate.not_after - certificate.not_before) / 5)
    return {Finding::Level::warning, std::move(subject), "expires soon, at " + end, std::move(remedy)};
  return {Finding::Level::ok, std::move(subject), "is valid until " + end};
}

}  // namespace inspect
