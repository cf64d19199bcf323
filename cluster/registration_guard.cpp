#include "cluster/registration_guard.hpp"

#include "base/log.hpp"
#include "kube/object.hpp"
#include "kube/retry.hpp"
#include "work/names.hpp"

namespace cluster {

RegistrationGuard::RegistrationGuard(kube::Client& hub, std::string cluster, std::function<void()> on_lost)
    : hub_(hub),
      cluster_(std::move(cluster)),
      own_namespace_(fmt::format("/namespaces/{}/", work::execution_space(cluster_))),
      on_lost_(std::move(on_lost)) {}

void RegistrationGuard::confirm(const Registered& registered) {
  // A hub that was rebuilt counts its versions anew, and a watch that resumes there may miss anything.
  if (registered_ && registered_->uid != registered.uid) hub_.doubt_history();
  if (!std::exchange(refusal_, {}).empty()) base::log::info("the hub's Cluster names this member again");
  registered_ = registered;
  open();
  if (const base::Json cluster = std::exchange(seen_meanwhile_, nullptr); !cluster.is_null()) see(cluster);
}

void RegistrationGuard::note_refusal(std::string_view why) {
  state_ = State::lost;
  if (std::exchange(refusal_, why) != why)
    base::log::error("taking no Works and reporting nothing; repairs go on", {{"cause", why}});
}

void RegistrationGuard::see(const base::Json& cluster) {
  if (!registered_) return;
  const std::string why = why_not_ours(cluster, registered_->id);
  if (is_lost()) {
    // The next attempt to register need not wait.
    if (why.empty()) hub_.wake();
    seen_meanwhile_ = cluster;
    return;
  }
  const bool has_lost_id = registered_->is_claimed && base::text(cluster, {"spec", "id"}).empty();
  if (why.empty() && !has_lost_id && kube::uid_of(cluster) == registered_->uid) {
    registered_->generation = base::integer(cluster, {"metadata", "generation"});
    return;
  }
  state_ = State::lost;
  if (!why.empty()) note_refusal(why);
  on_lost_();
}

void RegistrationGuard::doubt() {
  if (state_ != State::held || !registered_) return;
  state_ = State::doubted;
  doubted_.set();
}

bool RegistrationGuard::allows(const kube::Request& request) {
  // A standby's heartbeat only asks whether the hub answers.
  if (state_ == State::held || request.heartbeat) return true;
  const bool is_sites = request.path.find(own_namespace_) != std::string::npos;
  has_held_back_ |= is_sites;
  return !is_sites;
}

void RegistrationGuard::open() {
  state_ = State::held;
  if (std::exchange(has_held_back_, false)) hub_.wake();
}

base::Task<> RegistrationGuard::run() {
  kube::Retry retry("reading the Cluster", {.first = std::chrono::milliseconds(500)}, hub_);
  for (;;) {
    while (state_ != State::doubted) co_await doubted_.wait();
    const bool is_settled = co_await retry.attempt(look());
    if (is_settled && state_ == State::doubted) open();
  }
}

base::Task<bool> RegistrationGuard::look() {
  // The status is most of a Cluster, and this is asked after each break of the link.
  kube::Request request{.path = work::cluster_path(cluster_), .accept = kube::media::kMetadata};
  kube::Reply reply = co_await hub_.send(std::move(request));
  if (reply.ok()) {
    const base::Json now = reply.json();
    if (kube::uid_of(now) == registered_->uid &&
        base::integer(now, {"metadata", "generation"}) == registered_->generation)
      co_return true;
    reply = co_await hub_.get(work::cluster_path(cluster_));
  }
  if (reply.ok()) see(reply.json());
  // Karmada serves Clusters from a server of its own, whose outage must not stop the Works.
  if (reply.not_found() || (reply.code >= 500 && hub_.link_up())) co_return true;
  reply.require_ok();
  co_return true;
}

}  // namespace cluster
