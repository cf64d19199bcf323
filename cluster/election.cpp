#include "cluster/election.hpp"

#include "base/error.hpp"
#include "cluster/system_objects.hpp"
#include "kube/object.hpp"

namespace cluster {

using base::Clock;
using base::Json;

base::Task<> Election::run() {
  watch_.emplace(
      member_,
      kube::Selection{.path = lease_path(options_.ns),
                      .fields = "metadata.name=" + election_lease_name(options_.cluster)},
      kube::WatchHandlers{.changed = [this](kube::Change change, const Json& lease) { take_event(change, lease); }});
  member_.on_link_change([this](bool up) {
    if (up) wakeup_.set();
  });
  for (;;) {
    if (seat() != seat_) set_seat(seat());
    bool failed = false;
    try {
      co_await step();
      outages_.cleared();
    } catch (const base::Error& error) {
      failed = true;
      lease_known_ = false;
      if (member_.link_up()) outages_.failed(error.what());
      if (forbidden_ && !options_.enabled) seat_ = Seat::ours;
    }
    set_seat(seat());
    stepped_.notify_all();
    if (options_.enabled || seat_ != Seat::ours || (failed && !forbidden_)) {
      co_await wakeup_.wait_for((options_.retry_period / 2) + base::jittered(options_.retry_period / 2));
    } else {
      co_await wakeup_.wait();
    }
  }
}

base::Task<> Election::resign() {
  resigning_ = true;
  const auto deadline = Clock::now() + std::chrono::seconds(2);
  while (holder_of(lease_) == options_.identity && member_.link_up() && Clock::now() < deadline) {
    wakeup_.set();
    co_await stepped_.wait_until(deadline);
  }
}

Election::Seat Election::seat() const {
  const bool lapsed = options_.enabled && seat_ == Seat::ours && Clock::now() - renewed_at_ > options_.renew_deadline;
  return lapsed ? Seat::unknown : seat_;
}

std::string_view Election::named_store() const {
  const auto named = kube::annotation(lease_, kStoreAnnotation);
  return named.empty() ? last_named_ : named;
}

void Election::name_store(std::string token) {
  store_to_name_ = std::move(token);
  store_named_ = false;
  wakeup_.set();
}

base::Task<> Election::step() {
  for (int tries = 0; tries < 3; ++tries) {
    if (!lease_known_) co_await read();
    const auto began = Clock::now();
    observer_.see(lease_, began);
    if (holder_of(lease_) != options_.identity && observer_.held(began)) co_return set_seat(Seat::taken);

    const bool seated = !resigning_ && (!options_.enabled || options_.eligible());
    // Stop leading before the Lease is given up: from then on another agent may be writing.
    if (!seated) set_seat(Seat::vacant);
    const std::string naming = store_to_name_;
    if (Json next = next_lease(seated && options_.enabled); next != lease_) {
      const bool written = co_await write(std::move(next));
      if (!written) continue;
    }
    if (naming == store_to_name_) store_named_ = true;
    if (seat() != seat_) set_seat(seat());
    renewed_at_ = began;
    if (seated) seat_ = Seat::ours;
    co_return;
  }
  base::fail("somebody else keeps writing the Lease");
}

Json Election::next_lease(bool hold) const {
  // A Lease that was deleted comes back naming our store, but one that names another agent's store is left so.
  const bool naming = !store_to_name_.empty() && (!store_named_ || kube::annotation(lease_, kStoreAnnotation).empty());
  const bool ours = holder_of(lease_) == options_.identity;
  if (!hold && !naming && !ours) return lease_;

  Json next = lease_;
  if (next.is_null())
    next = kube::new_object("coordination.k8s.io/v1", "Lease", options_.ns, election_lease_name(options_.cluster));
  if (naming || !named_store().empty())
    kube::set_annotation(next, kStoreAnnotation, naming ? store_to_name_ : named_store());
  if (!hold) {
    base::erase(next, {"spec", "holderIdentity"});
    return next;
  }
  const std::string now = base::micro_timestamp();
  base::ensure(next, {"spec", "holderIdentity"}) = options_.identity;
  base::ensure(next, {"spec", "leaseDurationSeconds"}) =
      std::chrono::ceil<std::chrono::seconds>(options_.lease_duration).count();
  base::ensure(next, {"spec", "renewTime"}) = now;
  if (!ours) {
    base::ensure(next, {"spec", "acquireTime"}) = now;
    base::ensure(next, {"spec", "leaseTransitions"}) =
        (base::integer(lease_, {"spec", "leaseTransitions"}, -1) + 1) % INT32_MAX;
  }
  return next;
}

base::Task<> Election::read() {
  kube::Request request{.path = lease_path(options_.ns, election_lease_name(options_.cluster))};
  const kube::Reply reply = co_await send(std::move(request));
  last_named_ = std::string(named_store());
  lease_ = reply.not_found() ? Json() : reply.json();
  lease_known_ = true;
}

base::Task<bool> Election::write(Json lease) {
  const bool exists = !lease_.is_null();
  kube::Request request{.method = exists ? "PUT" : "POST",
                        .path = lease_path(options_.ns, exists ? kube::name_of(lease) : ""),
                        .body = base::to_json(lease)};
  const kube::Reply reply = co_await send(std::move(request));
  if (reply.not_found() && !exists) co_await create_namespace();
  lease_known_ = !reply.lost_race() && !reply.not_found();
  if (lease_known_) lease_ = reply.json();
  co_return lease_known_;
}

// Through send(), since no other write is let out before the seat is won.
base::Task<> Election::create_namespace() {
  kube::Request request{.method = "POST",
                        .path = kube::api_path("v1", "namespaces"),
                        .body = base::to_json(system_object("v1", "Namespace", "", options_.ns))};
  const kube::Reply reply = co_await send(std::move(request));
  if (!reply.lost_race()) require(reply, "make the Namespace " + options_.ns);
}

base::Task<kube::Reply> Election::send(kube::Request request) {
  request.timeout = options_.renew_deadline / 2;
  request.heartbeat = true;
  const kube::Reply reply = co_await member_.send(std::move(request));
  forbidden_ = reply.forbidden();
  co_return reply;
}

void Election::take_event(kube::Change change, const Json& lease) {
  if (change != kube::Change::deleted && holder_of(lease) == options_.identity) return;
  if (change == kube::Change::updated &&
      kube::version_number(kube::version_of(lease)) > kube::version_number(kube::version_of(lease_))) {
    last_named_ = std::string(named_store());
    lease_ = lease;
  } else {
    lease_known_ = false;
  }
  wakeup_.set();
}

void Election::set_seat(Seat seat) {
  seat_ = seat;
  if (seat != Seat::ours) store_to_name_.clear();
  options_.on_change();
}

}  // namespace cluster
