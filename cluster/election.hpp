#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/log.hpp"
#include "cluster/lease_observer.hpp"
#include "kube/watch.hpp"

namespace cluster {

// The Lease's annotation that names the store which last had a complete list of Works.
inline constexpr std::string_view kStoreAnnotation = "worksync.io/store";

inline std::string election_lease_name(std::string_view cluster) { return "worksync-" + std::string(cluster); }

// Chooses one agent through a Lease in the member, so that it works without the hub.
class Election {
 public:
  enum class Seat : std::uint8_t { unknown, vacant, taken, ours };

  struct Options {
    std::string cluster;
    std::string ns;
    std::string identity;
    // False: the seat is ours without holding the Lease, except while an agent that does elect holds it.
    bool enabled = true;
    base::Duration lease_duration;
    base::Duration renew_deadline;
    base::Duration retry_period;
    // Asked before taking or keeping the seat.
    std::function<bool()> eligible;
    // After each look at the Lease, and as soon as the seat is lost.
    std::function<void()> on_change;
  };

  Election(kube::Client& member, Options options) : member_(member), options_(std::move(options)) {}

  // Never returns.
  base::Task<> run();
  // Gives the seat up for good, so that a standby need not wait.
  base::Task<> resign();
  // Call when the answer of eligible() has changed.
  void reconsider() { wakeup_.set(); }

  // Ours only until the renew deadline, even if this process was frozen meanwhile.
  [[nodiscard]] Seat seat() const;
  // As last seen, so that deleting the Lease does not make every store stale.
  [[nodiscard]] std::string_view named_store() const;
  // Written while the seat stays ours, and forgotten if it does not.
  void name_store(std::string token);
  // The member forbids the Lease. That stops nothing if there is no election.
  [[nodiscard]] bool forbidden() const { return forbidden_; }

 private:
  base::Task<> step();
  base::Task<> read();
  base::Task<bool> write(base::Json lease);
  base::Task<> create_namespace();
  base::Task<kube::Reply> send(kube::Request request);
  [[nodiscard]] base::Json next_lease(bool hold) const;
  void take_event(kube::Change change, const base::Json& lease);
  void set_seat(Seat seat);

  kube::Client& member_;
  Options options_;
  // Null if there is none.
  base::Json lease_;
  bool lease_known_ = false;
  LeaseObserver observer_;
  Seat seat_ = Seat::unknown;
  base::Clock::time_point renewed_at_;
  std::string last_named_;
  std::string store_to_name_;
  bool store_named_ = false;
  bool forbidden_ = false;
  bool resigning_ = false;
  base::Event wakeup_;
  base::Signal stepped_;
  base::log::OutageLog outages_{"keeping the leader Lease in the member"};
  std::optional<kube::Watch> watch_;
};

}  // namespace cluster
