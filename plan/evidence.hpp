#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"

// Why a Pod is not ready, in words that may go to the hub.
namespace plan {

// From the least telling to the most. The numbers are stored.
enum class Trouble : std::uint8_t { none, evicted, starting, unscheduled, no_image, cannot_start, crashed, crash_loop };

struct Diagnosis {
  Trouble trouble = Trouble::none;
  // Kubernetes' own words, such as "container main: CrashLoopBackOff, exit code 3 (Error), 4 restarts".
  std::string summary;
  // Free text, which the container itself may have written.
  std::string message;
  // The names of the Secrets that the Pod is given. Only set if there is a message.
  std::set<std::string> secrets;
};

Diagnosis diagnose(const base::Json& pod);

// Whether evidence about `reported` must be written anew. A crashing container goes through several states with each
// restart, and none of that is worth a write on the hub.
bool is_news(Trouble reported, Trouble found);

// Collects the values that evidence must not hold.
class SecretValues {
 public:
  // Anything but a Secret is ignored.
  void add(const base::Json& object);
  [[nodiscard]] std::string removed_from(std::string text) const;

 private:
  base::Array values_;
};

// One printable line of at most status::kMostEvidence bytes.
std::string evidence_text(std::string_view pod, const Diagnosis& diagnosis, const SecretValues& secrets);

}  // namespace plan
