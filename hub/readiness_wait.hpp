#pragma once

#include <list>
#include <map>
#include <string>

#include "hub/listing.hpp"
#include "hub/publish_output.hpp"
#include "kube/watch.hpp"

namespace hub {

// The releases that a publish has given its sites, and how they fare there.
class ReadinessWait {
 public:
  // `percent` of the sites must become ready.
  explicit ReadinessWait(std::string set, double percent = 100) : set_(std::move(set)), percent_(percent) {}

  // `release` is the id of the site's list.
  void expect(std::string_view cluster, const release::Digest& release);
  // A list or a member as the hub now has it, whole. Those of other sites and sets are passed over.
  void see(const base::Json& work, bool deleted = false);

  // Follows the hub until enough sites are ready, one has failed, or the time is up. Names those that are not ready.
  base::Task<bool> wait(kube::Client& hub, base::Duration longest, PublishOutput& output);

  [[nodiscard]] bool has_failed() const { return count(Outcome::failed) > 0; }
  [[nodiscard]] bool has_succeeded() const;

 private:
  enum class Outcome : std::uint8_t { pending, ready, failed };
  struct SeenMember {
    release::Digest digest;
    Rollout rollout;
  };
  struct Site {
    std::string cluster;
    release::Digest release;
    Outcome outcome = Outcome::pending;
    std::string why_not;
    // Only if its agent ignores lists.
    std::optional<release::List> list;
    std::map<std::string, SeenMember, std::less<>> members;
  };

  void see_list(Site& site, const base::Json& work, bool deleted);
  void judge_members(Site& site);
  void conclude(Site& site, Outcome outcome, std::string why_not);
  // Of the lists, or else of the members.
  void follow(kube::Client& hub, bool lists);
  // What was seen in this namespace, or in all if it is empty, no longer counts.
  void forget(std::string_view ns, bool lists);
  [[nodiscard]] std::size_t count(Outcome outcome) const { return counts_.at(static_cast<std::size_t>(outcome)); }
  [[nodiscard]] std::string progress() const;
  base::Task<> name_the_others(kube::Client& hub, PublishOutput& output) const;

  const std::string set_;
  const double percent_;
  // By namespace.
  std::map<std::string, Site, std::less<>> sites_;
  std::array<std::size_t, 3> counts_{};
  bool needs_members_ = false;
  std::size_t lists_in_progress_ = 0;
  std::string hub_failure_;
  bool refused_ = false;
  std::list<kube::Watch> watches_;
};

}  // namespace hub
