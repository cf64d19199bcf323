#pragma once

#include <map>
#include <string>

#include "hub/publish_output.hpp"
#include "kube/client.hpp"

namespace hub {

// The Works that a publish has given its sites, and which of them have arrived there.
class ReadinessWait {
 public:
  // A Work as it was written, or as it was found unchanged.
  void expect(std::string_view cluster, const base::Json& work);
  // A Work as the hub now has it, whole. Any other than the expected is passed over.
  void see(const base::Json& work, bool deleted = false);
  // What was seen in this namespace, or in all if it is empty, no longer counts.
  void forget(std::string_view ns);

  // Follows the hub until all have arrived. If the time runs out first, it names the others and gives false.
  base::Task<bool> wait(kube::Client& hub, base::Duration longest, PublishOutput& output);

  [[nodiscard]] std::size_t pending() const { return pending_; }

 private:
  struct Expected {
    std::uint64_t spec = 0;
    bool arrived = false;
    // The objects and the cause. Empty while the Work has not been seen.
    std::string why_not;
  };
  struct Site {
    std::string cluster;
    std::map<std::string, Expected, std::less<>> works;
  };

  void set_arrived(Expected& expected, bool arrived);
  [[nodiscard]] std::string progress() const;
  base::Task<> name_the_pending(kube::Client& hub, std::string hub_failure, PublishOutput& output) const;

  // By namespace.
  std::map<std::string, Site, std::less<>> sites_;
  std::size_t total_ = 0;
  std::size_t pending_ = 0;
};

}  // namespace hub
