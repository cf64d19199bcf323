#include "agent/tenure.hpp"

#include <algorithm>

#include "base/metrics.hpp"
#include "base/text.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace agent {
namespace {

using base::Clock;

constexpr base::Duration kTimeForTheSource = std::chrono::seconds(5);

}  // namespace

bool is_named_store(store::Store& store, std::string_view named) {
  return std::ranges::count(base::split(store.value(kStoreTokens), ','), named) > 0;
}

Tenure::Tenure(const config::Settings& settings, std::string identity, store::Store& store, kube::Client& member,
               kube::Client* hub, Listeners listeners)
    : settings_(settings),
      store_(store),
      member_(member),
      hub_(hub),
      listeners_(std::move(listeners)),
      election_(member, {.cluster = settings.cluster.name,
                         .ns = settings.leader_election.ns,
                         .identity = std::move(identity),
                         .enabled = settings.leader_election.enabled,
                         .lease_duration = settings.leader_election.lease_duration,
                         .renew_deadline = settings.leader_election.renew_deadline,
                         .retry_period = settings.leader_election.retry_period,
                         .eligible = [this] { return eligible(); },
                         .on_change = [this] { review(); }}) {
  if (hub == nullptr) return;
  const auto& election = settings.leader_election;
  karmada_agent_.emplace(*hub,
                         cluster::KarmadaAgentLease::Options{
                             .cluster = settings.cluster.name,
                             .ns = election.ns,
                             .period = election.retry_period,
                             .period_at_rest = election.enabled ? std::optional(election.lease_duration) : std::nullopt,
                             .on_change = [this] { review(); }});
}

void Tenure::start() {
  // The last word on a write is spoken as it leaves, since a pass or a renewal may have been frozen since it was
  // decided.
  member_.set_gate([this](const kube::Request& request) {
    return request.method == "GET" || request.heartbeat ||
           (election_.seat() == Seat::ours && !standing_.karmada_agent_live);
  });
  base::spawn(election_.run());
  base::spawn(keep_reviewing());
  review_due_.set();
  if (hub_ == nullptr || !karmada_agent_) return;
  hub_->set_gate(
      [this](const kube::Request& request) { return request.method == "GET" ? may_read_hub() : may_write_hub(); });
  base::spawn(karmada_agent_->run());
  base::spawn(keep_scouting());
}

base::Task<> Tenure::resign() { return election_.resign(); }

void Tenure::source_failed() {
  source_failing_ = true;
  review_due_.set();
}

void Tenure::source_listed() {
  listed_ = source_answers_ = true;
  source_failing_ = false;
  // Another store may have been named since; with a new list this one is the newest again.
  if (!standing_.store_trusted) standing_.store_named = false;
  if (!in_term_) election_.reconsider();
  review();
}

void Tenure::source_current(bool current) {
  current_ = current;
  review();
}

void Tenure::set_overrides_ready(bool ready) {
  standing_.overrides_ready = ready;
  review_due_.set();
}

void Tenure::set_rules_ready(bool ready) {
  standing_.rules_ready = ready;
  review_due_.set();
}

void Tenure::disown_disk() {
  standing_.store_named = false;
  token_to_name_.clear();
  review_due_.set();
}

void Tenure::heartbeat_contested() {
  caretaker_ = false;
  if (karmada_agent_) karmada_agent_->look_soon();
  review_due_.set();
}

bool Tenure::may_write_hub() const {
  return !standing_.karmada_agent_live && (election_.seat() == Seat::ours || caretaker_);
}

bool Tenure::ready() const {
  return member_.link_up() &&
         (mode_ != controller::Mode::idle || standing_.karmada_agent_live || election_.seat() == Seat::taken);
}

// A stale store can do nothing without its source, and would only keep a better placed agent waiting.
bool Tenure::eligible() const {
  return source_answers_ || election_.named_store().empty() || is_named_store(store_, election_.named_store());
}

bool Tenure::scouting() const { return election_.seat() == Seat::vacant && !source_answers_ && stale_; }

base::Task<> Tenure::keep_scouting() {
  const std::string path =
      kube::api_path(work::kApiVersion, "works", work::execution_space(settings_.cluster.name)) + "?limit=1";
  base::log::OutageLog outages("asking the hub for Works");
  for (unsigned failures = 0;;) {
    while (!scouting()) co_await scout_due_.wait();
    kube::Request request{.path = path, .timeout = std::chrono::seconds(10), .heartbeat = true};
    const kube::Reply reply = co_await hub_->send(std::move(request));
    // Before the cluster is registered, its namespace and its rights may be missing.
    if (reply.ok() || reply.forbidden() || reply.not_found()) {
      source_answers_ = true;
      election_.reconsider();
      outages.cleared();
    } else if (hub_->link_up()) {
      outages.failed(reply.problem());
    }
    failures = reply.ok() ? 0 : failures + 1;
    co_await base::sleep(reply.retry_after + base::Backoff{.first = std::chrono::seconds(1)}.delay(failures));
  }
}

base::Task<> Tenure::keep_reviewing() {
  for (;;) {
    if (in_term_ && mode_ == controller::Mode::idle) {
      co_await review_due_.wait_for(kTimeForTheSource / 20);
    } else {
      co_await review_due_.wait();
    }
    review();
  }
}

void Tenure::review() {
  follow_seat();
  const bool source_quiet = Clock::now() - progress_at_ > kTimeForTheSource;
  const bool paused = karmada_agent_ && karmada_agent_->live();
  if (std::exchange(standing_.karmada_agent_live, paused) != paused && karmada_agent_) {
    base::log::warn(
        paused ? "pausing: a karmada-agent holds the hub's leader Lease" : "resuming: the karmada-agent is gone",
        {{"holder", karmada_agent_->holder()}});
  }
  if (paused) source_progressed();
  standing_.leading = in_term_;
  standing_.source_current = listed_ && current_;
  standing_.patience_over |= in_term_ && !paused && (source_quiet || mode_ == controller::Mode::online);
  if (lease_doubted_ && standing_.source_current && !is_named_store(store_, election_.named_store())) {
    lease_doubted_ = standing_.store_named = false;
  }
  name_store();
  standing_.store_trusted = is_named_store(store_, election_.named_store());
  stale_ = !standing_.store_trusted && !election_.named_store().empty();
  if (in_term_ && hub_ != nullptr && stale_ && !listed_ && source_failing_ && source_quiet &&
      std::exchange(source_answers_, false)) {
    election_.reconsider();
  }
  if (scouting()) scout_due_.set();
  if (hub_ != nullptr && std::exchange(hub_open_, may_read_hub()) != may_read_hub())
    hub_open_ ? hub_->wake() : hub_->drop_connections();
  announce(mode_for(standing_));
}

void Tenure::follow_seat() {
  const Seat seat = election_.seat();
  if (seat != Seat::unknown) caretaker_ = false;
  if (std::exchange(in_term_, seat == Seat::ours) == (seat == Seat::ours)) return;

  standing_.store_named = standing_.patience_over = source_failing_ = false;
  token_to_name_.clear();
  // A folder is followed by a standby too. What the hub said must be asked again.
  if (hub_ != nullptr) listed_ = false;
  if (!in_term_) {
    caretaker_ = seat == Seat::unknown;
    if (hub_ != nullptr) source_answers_ = false;
    if (seat != Seat::vacant) base::log::warn("no longer the leader");
    return;
  }
  ++terms_;
  source_progressed();
  if (settings_.leader_election.enabled) base::log::info("now the leader");
  review_due_.set();
  listeners_.term_began();
}

// A new token for each term, so that a copy of the state directory from an earlier one is stale.
void Tenure::name_store() {
  if (!in_term_ || !listed_ || standing_.store_named) return;
  if (token_to_name_.empty()) {
    const std::string token = base::random_uuid();
    store_.set_value(kStoreTokens, std::string(election_.named_store()) + "," + token);
    store_.supersede_disk();
    store_.sync();
    token_to_name_ = token;
    election_.name_store(token);
  } else if (election_.named_store() == token_to_name_ || election_.forbidden()) {
    store_.set_value(kStoreTokens, std::exchange(token_to_name_, {}));
    standing_.store_named = true;
  }
}

void Tenure::announce(controller::Mode mode) {
  static auto& stale_gauge =
      base::metrics::gauge("worksync_store_stale", "1 while a stale store keeps this agent from acting.");
  static auto& paused_gauge =
      base::metrics::gauge("worksync_paused", "1 while a karmada-agent is in charge of the cluster.");
  static auto& leader_gauge = base::metrics::gauge("leader_election_master_status", "1 on the leader.",
                                                   {{"name", cluster::election_lease_name(settings_.cluster.name)}});
  const bool blocked = stale_ && !standing_.source_current && (scouting() || (in_term_ && standing_.patience_over));
  if (blocked && stale_gauge.Value() == 0)
    base::log::info("another store has had a newer list of Works, so this one waits for its source");
  stale_gauge.Set(blocked ? 1 : 0);
  paused_gauge.Set(standing_.karmada_agent_live ? 1 : 0);
  leader_gauge.Set(in_term_ ? 1 : 0);

  if (const controller::Mode before = std::exchange(mode_, mode); before != mode) {
    if (before == controller::Mode::idle)
      base::log::info(mode == controller::Mode::online ? "acting on a complete list of Works"
                                                       : "acting on stored Works until their source is back");
    listeners_.mode_changed(mode);
  }
  listeners_.reviewed();
}

}  // namespace agent
