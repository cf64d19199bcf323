#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "cluster/lease_observer.hpp"
#include "kube/log.hpp"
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
    std::string space;
    std::string identity;
    // False: the seat is ours without holding the Lease, except while an agent that does elect holds it.
    bool enabled = true;
    kube::Duration lease_duration;
    kube::Duration renew_deadline;
    kube::Duration retry_period;
    // Asked before taking or keeping the seat.
    std::function<bool()> eligible;
    // After each look at the Lease, and as soon as the seat is lost.
    std::function<void()> on_change;
  };

  Election(kube::Client& member, Options options) : member_(member), options_(std::move(options)) {}

  // Never returns.
  kube::Task<> run();
  // Gives the seat up for good, so that a standby need not wait.
  kube::Task<> resign();
  // After eligible() has changed its mind.
  void reconsider() { bell_.ring(); }

  // Ours only until the renew deadline, even if this process was frozen meanwhile.
  [[nodiscard]] Seat seat() const;
  // As last seen, so that deleting the Lease does not make every store stale.
  [[nodiscard]] std::string_view named_store() const;
  // Written while the seat stays ours, and forgotten if it does not.
  void name_store(std::string token);
  // The member forbids the Lease. That stops nothing if there is no election.
  [[nodiscard]] bool forbidden() const { return forbidden_; }

 private:
  kube::Task<> step();
  kube::Task<> read();
  kube::Task<bool> write(kube::Json lease);
  kube::Task<> create_namespace();
  kube::Task<kube::Reply> send(kube::Request request);
  [[nodiscard]] kube::Json next_lease(bool hold) const;
  void take_event(kube::Change change, const kube::Json& lease);
  void set_seat(Seat seat);

  kube::Client& member_;
  Options options_;
  // Null if there is none.
  kube::Json lease_;
  bool lease_known_ = false;
  LeaseObserver observer_;
  Seat seat_ = Seat::unknown;
  kube::Clock::time_point renewed_at_;
  std::string last_named_;
  std::string store_to_name_;
  bool store_named_ = false;
  bool forbidden_ = false;
  bool resigning_ = false;
  kube::Bell bell_;
  kube::Signal stepped_;
  kube::log::Trouble trouble_{"keeping the leader Lease in the member"};
  std::optional<kube::Watch> watch_;
};

}  // namespace cluster
