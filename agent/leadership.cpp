#include "agent/leadership.hpp"

#include <algorithm>

#include "base/metrics.hpp"
#include "base/text.hpp"
#include "kube/retry.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace agent {
namespace {

using controller::Mode;

// The store's name in the member's Lease: its latest token, after the one before while that is being replaced.
constexpr std::string_view kStoreTokens = "tokens";
constexpr std::string_view kWithoutRecord = ".unrecorded";
// At karmada-agent's Lease, at rest. The agent also looks before it writes, and when its heartbeat is contested.
constexpr int kSlowHeartbeatsBetweenLooks = 10;

}  // namespace

bool is_named_store(store::Store& store, std::string_view named) {
  return std::ranges::count(base::split(store.value(kStoreTokens), ','), named) > 0;
}

bool went_without_record(std::string_view named) { return named.ends_with(kWithoutRecord); }

Leadership::Leadership(const config::Settings& settings, std::string identity, store::Store& store,
                       kube::Client& member, kube::Client* hub, Listeners listeners)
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
                         .eligible =
                             [this] {
                               gather_facts();
                               return state_.source_answers() || !facts_.lease_names_another || !record_was_tried_;
                             },
                         .on_change = [this] { review(); }}),
      state_(hub != nullptr) {
  // Whoever holds the hub can write that Lease, and could stop all repairs with it.
  if (hub == nullptr || !settings.trusts_hub()) return;
  const auto& election = settings.leader_election;
  const base::Duration rest =
      std::max(election.lease_duration, kSlowHeartbeatsBetweenLooks * hub->endpoint().slow_heartbeat);
  karmada_agent_.emplace(
      *hub, cluster::KarmadaAgentLease::Options{.cluster = settings.cluster.name,
                                                .ns = election.ns,
                                                .period = election.retry_period,
                                                .period_at_rest = election.enabled ? std::optional(rest) : std::nullopt,
                                                .on_change = [this] { review(); }});
}

void Leadership::start() {
  // The last word on a write is spoken as it leaves, since a pass or a renewal may have been frozen since it was
  // decided.
  member_.set_gate([this](const kube::Request& request) {
    return request.method == "GET" || request.heartbeat ||
           (election_.seat() == Seat::ours && !facts_.karmada_agent_live);
  });
  base::spawn(election_.run());
  base::spawn(keep_reviewing());
  review_due_.set();
  if (hub_ == nullptr) return;
  hub_->set_gate([this](const kube::Request& request) {
    return (request.method == "GET" ? state_.may_read_hub() : may_write_hub()) && listeners_.allows_on_hub(request);
  });
  if (karmada_agent_) base::spawn(karmada_agent_->run());
  base::spawn(keep_scouting());
}

void Leadership::note(Event event) {
  // A hub that is not trusted could put off the first repair for ever, with a list that has no end.
  if (event == Event::source_progressed && !settings_.trusts_hub()) return;
  state_.note(event, base::Clock::now());
  if (event == Event::heartbeat_contested && karmada_agent_) karmada_agent_->look_soon();
  if (event == Event::source_answered || (event == Event::source_listed && state_.term() == 0)) election_.reconsider();
  // No pass may begin on a list that is no longer current. The store's events come from inside its own calls.
  if (event == Event::source_listed || event == Event::source_current || event == Event::source_lost) return review();
  if (event != Event::source_progressed) review_due_.set();
}

void Leadership::set_record(controller::RecordKeeper::Standing standing) {
  // The Lease must say whether the record is being kept.
  if (standing.is_read && standing.is_failing != record_.is_failing)
    state_.note(Event::disk_disowned, base::Clock::now());
  // Without a record to act on, the source gets its time to answer before the seat is given up.
  if (standing.is_read && !record_.is_read) state_.note(Event::source_answered, base::Clock::now());
  record_ = standing;
  if (standing.is_read) record_was_tried_ = !standing.vouches;
  review_due_.set();
}

controller::RecordKeeper::Term Leadership::term() const {
  if (state_.term() == 0) return {};
  return {state_.term(), lease_names_another_store_, went_without_record(election_.named_store())};
}

void Leadership::set_readiness(bool overrides_ready, bool rules_ready) {
  facts_.overrides_ready = overrides_ready;
  facts_.rules_ready = rules_ready;
  review_due_.set();
}

bool Leadership::ready() const {
  return member_.link_up() &&
         (state_.mode() != Mode::idle || facts_.karmada_agent_live || election_.seat() == Seat::taken);
}

base::Task<> Leadership::keep_scouting() {
  const std::string path =
      kube::api_path(work::kApiVersion, "works", work::execution_space(settings_.cluster.name)) + "?limit=1";
  kube::Retry retry("asking the hub for Works", {.first = std::chrono::seconds(1)}, *hub_);
  for (;;) {
    while (!state_.is_scouting()) co_await scout_due_.wait();
    kube::Request request{.path = path, .timeout = std::chrono::seconds(10), .heartbeat = true};
    const kube::Reply reply = co_await hub_->send(std::move(request));
    // Before the cluster is registered, its namespace and its rights may be missing.
    const bool answers = reply.ok() || reply.forbidden() || reply.not_found();
    answers ? retry.succeeded() : retry.failed(reply.error());
    if (answers) note(Event::source_answered);
    co_await base::sleep(retry.next_delay());
  }
}

base::Task<> Leadership::keep_reviewing() {
  for (;;) {
    if (state_.term() != 0 && state_.mode() == Mode::idle) {
      co_await review_due_.wait_for(std::chrono::milliseconds(250));
    } else {
      co_await review_due_.wait();
    }
    review();
  }
}

void Leadership::gather_facts() {
  facts_.seat = election_.seat();
  if (facts_.seat != Seat::ours) record_ = {};
  if (facts_.seat == Seat::taken) record_was_tried_ = false;
  const bool is_named = is_named_store(store_, election_.named_store());
  lease_names_another_store_ = !is_named && !election_.named_store().empty();
  facts_.record_read = record_.is_read;
  facts_.lease_names_us = is_named || record_.vouches;
  facts_.lease_names_another = !facts_.lease_names_us && !election_.named_store().empty();
  facts_.token_taken = election_.named_store() == offered_token_ || election_.forbidden();
  const bool paused = karmada_agent_ && karmada_agent_->live();
  if (std::exchange(facts_.karmada_agent_live, paused) == paused) return;
  base::log::warn(
      paused ? "pausing: a karmada-agent holds the hub's leader Lease" : "resuming: the karmada-agent is gone",
      {{"holder", karmada_agent_->holder()}});
}

void Leadership::review() {
  const Mode before = state_.mode();
  for (bool acted = true; acted;) {
    gather_facts();
    const auto actions = state_.review(facts_, base::Clock::now());
    for (const auto action : actions) carry_out(action);
    acted = !actions.empty();
  }
  if (state_.is_scouting()) scout_due_.set();
  if (hub_ != nullptr && std::exchange(hub_open_, state_.may_read_hub()) != state_.may_read_hub())
    hub_open_ ? hub_->wake() : hub_->drop_connections();
  if (before == Mode::idle && state_.mode() != Mode::idle) {
    base::log::info(state_.mode() == Mode::online ? "acting on a complete list of Works"
                                                  : "acting on stored Works until their source is back");
  }
  export_gauges();
  listeners_.reviewed();
}

void Leadership::carry_out(LeadershipState::Action action) {
  switch (action) {
    case LeadershipState::Action::begin_term:
      if (settings_.leader_election.enabled) base::log::info("now the leader");
      review_due_.set();
      return listeners_.term_began();
    case LeadershipState::Action::end_term:
      if (facts_.seat != Seat::vacant) base::log::warn("no longer the leader");
      return;
    case LeadershipState::Action::offer_token:
      offered_token_ = base::random_uuid() + std::string(record_.is_failing ? kWithoutRecord : "");
      store_.set_value(kStoreTokens, std::string(election_.named_store()) + "," + offered_token_);
      store_.supersede_disk();
      store_.sync();
      return election_.name_store(offered_token_);
    case LeadershipState::Action::keep_token:
      return store_.set_value(kStoreTokens, offered_token_);
    case LeadershipState::Action::reconsider_seat:
      return election_.reconsider();
  }
}

void Leadership::export_gauges() const {
  static auto& stale =
      base::metrics::gauge("worksync_store_stale", "1 while a stale store keeps this agent from acting.");
  static auto& paused = base::metrics::gauge("worksync_paused", "1 while a karmada-agent is in charge of the cluster.");
  static auto& leader = base::metrics::gauge("leader_election_master_status", "1 on the leader.",
                                             {{"name", cluster::election_lease_name(settings_.cluster.name)}});
  if (state_.is_blocked_by_stale_store() && stale.Value() == 0)
    base::log::info("another store has had a newer list of Works, so this one waits for its source");
  stale.Set(state_.is_blocked_by_stale_store() ? 1 : 0);
  paused.Set(facts_.karmada_agent_live ? 1 : 0);
  leader.Set(state_.term() != 0 ? 1 : 0);
}

}  // namespace agent
