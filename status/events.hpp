#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "base/rate_limit.hpp"
#include "kube/retry.hpp"

namespace status {

struct Event {
  // An ObjectReference, from about_work() or about_template(). Null: there is nothing to attach the Event to.
  base::Json subject;
  std::string_view component;
  // A reason that ends in "Failed" makes the Event a Warning.
  std::string_view reason;
  std::string message;
};

inline constexpr std::string_view kExecution = "execution-controller";
inline constexpr std::string_view kWorkStatus = "work-status-controller";

base::Json about_work(std::string_view ns, std::string_view name, std::string_view uid);
// The hub's template that a manifest came from, or null.
base::Json about_template(const base::Json& manifest);

// Sends Events to the hub in the background. They are a courtesy: under pressure they are dropped.
class EventSink {
 public:
  EventSink(kube::Client& hub, bool successes_too) : hub_(hub), successes_too_(successes_too) {}

  [[nodiscard]] bool wants_successes() const { return successes_too_; }
  void raise(Event event);
  // Never returns.
  base::Task<> run();

 private:
  base::Task<kube::Reply> send(const Event& event);

  kube::Client& hub_;
  bool successes_too_;
  std::deque<Event> waiting_;
  base::Event raised_;
  base::RateLimit pace_{20, 100};
  // How often each recent Event has been sent, so that a repeat raises its count rather than making another.
  std::unordered_map<std::uint64_t, int> counts_;
  // Another process's Event of the same name would have a count that is not known here.
  std::uint64_t salt_ = static_cast<std::uint64_t>(base::wall_now().time_since_epoch().count());
  kube::Retry retry_{"sending Events to the hub", {}, hub_};
};

}  // namespace status
