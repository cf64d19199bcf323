#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/json.hpp"
#include "base/time.hpp"

// What a Cluster's status should say. Nothing here does I/O.
namespace status {

enum class Probe : std::uint8_t { ready, not_ready, unreachable };

// From the HTTP status of the member's health endpoint; 0 is no answer.
Probe probe_result(int code);

// Holds back a move of `Ready` to or from True until the probes have agreed for a while.
class Damper {
 public:
  Damper(base::Duration success_threshold, base::Duration failure_threshold)
      : success_threshold_(success_threshold), failure_threshold_(failure_threshold) {}

  void observe(Probe probe, base::Clock::time_point now);
  // Empty before the first probe.
  [[nodiscard]] std::optional<Probe> latest() const { return latest_; }
  // What to report in place of a `Ready` with this status ("" if there is none). Empty: leave it as it is.
  [[nodiscard]] std::optional<Probe> verdict(std::string_view reported) const;

 private:
  base::Duration success_threshold_;
  base::Duration failure_threshold_;
  std::optional<Probe> latest_;
  // Empty while the probes have agreed since the first, which counts at once.
  std::optional<base::Clock::time_point> flipped_at_;
  bool lasted_ = true;
};

// What is known of a member that is Ready. An empty or null part keeps what was reported.
struct MemberFacts {
  std::string version;
  base::Array apis;
  bool apis_complete = false;
  base::Json nodes;
  base::Json resources;
};

// Each changes `status` only where it differs, and leaves other conditions and fields alone.
void put_readiness(base::Json& status, Probe probe, base::WallTime now);
void put_facts(base::Json& status, MemberFacts facts, base::WallTime now);

bool says_ready(const base::Json& status);

// Sets Karmada's cluster_* gauges.
void export_cluster_metrics(const std::string& cluster, const base::Json& status);

}  // namespace status
