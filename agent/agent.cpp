#include "agent/agent.hpp"

#include "base/metrics.hpp"
#include "cluster/rotation.hpp"
#include "config/endpoints.hpp"
#include "kube/retry.hpp"
#include "status/cluster_reporter.hpp"
#include "work/names.hpp"

namespace agent {
namespace {

using base::Json;

cluster::Membership reported_membership(const config::Settings& settings) {
  // Not from the member's Endpoint: a proxy from this host's environment is none of the hub's business.
  const kube::Access::Cluster member = kube::read_access(config::member_source(settings)).cluster;
  return {.name = settings.cluster.name,
          .ns = settings.cluster.ns,
          .api_endpoint = settings.cluster.api_endpoint,
          .proxy_url = member.proxy_url.empty() ? settings.cluster.proxy_url : member.proxy_url,
          .skip_verification = member.skip_verification,
          .provider = settings.cluster.provider,
          .region = settings.cluster.region,
          .zones = settings.cluster.zones,
          .report_credentials = settings.hub.report_credentials,
          .report_impersonator = settings.hub.report_impersonator};
}

cluster::RotationOptions rotation_options(const config::Settings& settings, std::function<bool()> leads) {
  return {.cluster = settings.cluster.name,
          .kubeconfig = config::hub_source(settings),
          .secret_space = settings.cert_rotation.secret_space,
          .secret_name = settings.cert_rotation.secret_name,
          .interval = settings.cert_rotation.interval,
          .remaining_fraction = settings.cert_rotation.remaining_fraction,
          .leads = std::move(leads)};
}

using namespace std::chrono_literals;
using Event = Leadership::Event;

void show_link(const std::string& server, bool up) {
  base::metrics::gauge("worksync_server_up", "0 while the agent needs this server and cannot use it.",
                       {{"server", server}})
      .Set(up ? 1 : 0);
}

}  // namespace

Agent::Agent(const config::Settings& settings, std::string identity, kube::Client& member, kube::Client* hub,
             Probes& probes, std::string_view version)
    : settings_(settings),
      version_(version),
      probes_(probes),
      member_(member),
      hub_(hub),
      membership_(reported_membership(settings)),
      store_(settings.state_directory, settings.state_key_file),
      discovery_(member),
      interpreters_(settings, store_, interpreter_),
      target_{.client = member,
              .discovery = discovery_,
              .interpreter = interpreter_,
              .field_validation = settings.sync.field_validation,
              .scope = settings.scope},
      overrides_(local_overrides(settings, store_)),
      source_(source_of_works(settings, hub, overrides_, [this](const auto& visit) { controller_.each_work(visit); })),
      controller_(settings, store_, target_, *source_,
                  hub != nullptr ? &events_.emplace(*hub, settings.status.success_events) : nullptr),
      leadership_(settings, std::move(identity), store_, member, hub,
                  {.term_began =
                       [this] {
                         if (hub_ != nullptr) base::spawn(join_hub(leadership_.state().term()));
                       },
                   .reviewed =
                       [this] {
                         controller_.record().reconsider();
                         controller_.set_mode(leadership_.state().mode());
                         show_state();
                       },
                   .allows_on_hub = [this](const kube::Request& request) { return registration_->allows(request); }}) {
  if (hub == nullptr) return;
  registration_.emplace(*hub, settings.cluster.name, [this] {
    // This ends the watch of Works, and the new list is held back.
    source_->relist();
    if (const unsigned term = leadership_.state().term(); term != 0) base::spawn(join_hub(term));
  });
  const auto& election = settings.leader_election;
  renewal_.emplace(*hub, member,
                   cluster::CredentialRenewal::Options{.cluster = settings.cluster.name,
                                                       .shared_in = election.enabled ? election.ns : "",
                                                       .may_take = [this] { return may_report(); }});
}

void Agent::start() {
  store_.listeners.degraded = [this] {
    leadership_.note(Event::disk_disowned);
    store_trouble_.set();
  };
  store_.listeners.lost = [this] {
    store_lost_ = true;
    store_trouble_.set();
  };
  member_.on_link_change([this](bool up) {
    if (!up) member_lost_.set();
    // No restore goes without an outage, and the member is cheap to ask.
    if (up) {
      member_.doubt_history();
      leadership_.note(Event::member_returned);
    }
    show_state();
  });
  if (hub_ != nullptr && !settings_.controllers.cluster_status) {
    // Without a Lease on the hub to compare with, any outage of the member may have been a restore.
    hub_->on_link_change([this](bool up) {
      if (up) hub_->doubt_history();
    });
  }
  if (cluster::KarmadaAgentLease* karmada_agent = leadership_.karmada_agent()) {
    controller_.set_check_before_writes(
        [karmada_agent] { return karmada_agent->fresh() ? std::nullopt : std::optional(karmada_agent->glance()); });
  }
  if (hub_ != nullptr) {
    hub_->on_history_doubted(history_doubted_);
    base::spawn(registration_->run());
    base::spawn(renewal_->run());
  }
  if (!settings_.overrides.empty()) {
    base::spawn(overrides_.follow([this] {
      controller_.set_customization(overrides_.customization());
      overrides_judged_ = true;
      review_rules();
    }));
  }
  interpreters_.start({.changed = [this] { controller_.rules_changed(); }, .progressed = [this] { review_rules(); }});
  if (hub_ == nullptr) follow_source();
  if (events_) base::spawn(events_->run());
  controller_.start({.term = [this] { return leadership_.term(); },
                     .standing_changed = [this] { leadership_.set_record(controller_.record().standing()); },
                     .cache_replaced =
                         [this] {
                           interpreters_.recall_hub_rules();
                           overrides_.recall_cluster_labels();
                           source_->relist();
                         }});
  leadership_.start();
  base::spawn(keep_member_checked());
  base::spawn(keep_store());
  if (hub_ != nullptr && settings_.controllers.cert_rotation) {
    const auto leads = [this] { return may_report(); };
    base::spawn(cluster::keep_certificate_renewed(*hub_, member_, rotation_options(settings_, leads)));
  }
}

base::Task<> Agent::stop() {
  co_await controller_.drain(1500ms);
  store_.sync();
  co_await leadership_.resign();
  store_.sync_however_long();
}

void Agent::review_rules() {
  leadership_.set_readiness((settings_.overrides.empty() || overrides_judged_) && interpreters_.usable(),
                            hub_ == nullptr || interpreters_.hub_listed());
}

base::Task<> Agent::join_hub(unsigned term) {
  kube::Retry retry("registering the cluster", {.first = 1s}, *hub_, &member_);
  cluster::KarmadaAgentLease* karmada_agent = leadership_.karmada_agent();
  while (leadership_.state().term() == term) {
    // A Work that came before the record would be judged by its status, and then be fetched again.
    if (!controller_.record().standing().is_read) {
      co_await base::sleep(10ms);
      continue;
    }
    bool answered = true;
    if (karmada_agent != nullptr) answered = co_await karmada_agent->look();
    if (answered && karmada_agent != nullptr && karmada_agent->live()) {
      co_await base::sleep(1s);
      continue;
    }
    try {
      if (!answered) base::fail("cannot tell whether a karmada-agent is running: {}", karmada_agent->failure());
      if (retry.failures() == 0) leadership_.note(Event::source_progressed);
      const auto registered = co_await cluster::register_cluster(*hub_, member_, membership_);
      if (leadership_.state().term() != term) co_return;
      retry.succeeded();
      leadership_.note(Event::source_progressed);
      joined_term_ = term;
      start_hub_tasks(registered);
      co_return registration_->confirm(registered);
    } catch (const cluster::IdentityTaken& error) {
      // A member that has never had a Work has nothing to repair, and its configuration is the likely cause.
      if (joined_term_ == 0 && !leadership_.state().has_member_served()) throw;
      registration_->note_refusal(error.what());
    } catch (const base::Error& error) {
      retry.failed(error);
    }
    leadership_.note(Event::source_failed);
    co_await retry.pause();
  }
}

void Agent::start_hub_tasks(const cluster::Registered& registered) {
  interpreters_.follow_hub(*hub_);
  if (secrets_) {
    secrets_->refresh();
    if (cluster_labels_) overrides_.set_cluster_labels(*cluster_labels_);
    return source_->relist();
  }
  if (settings_.trusts_hub()) report_slices();
  follow_source();
  base::spawn(secrets_.emplace(*hub_, member_, membership_).run(registered));
  if (settings_.controllers.cluster_status) return report_cluster(registered);
  const auto changed = [this](kube::Change change, const Json& cluster) {
    if (change != kube::Change::deleted) see_cluster(cluster);
  };
  cluster_watch_.emplace(
      *hub_, kube::Selection{.path = work::cluster_path(), .fields = "metadata.name=" + settings_.cluster.name},
      kube::WatchHandlers{.changed = changed});
}

void Agent::see_cluster(const Json& cluster) {
  registration_->see(cluster);
  renewal_->see(cluster);
}

void Agent::report_cluster(const cluster::Registered& registered) {
  const auto& chosen = settings_.status;
  const auto may_write = [this] { return may_report(); };
  auto& lease = lease_.emplace(
      *hub_, status::ClusterLease::Options{.cluster = settings_.cluster.name,
                                           .duration = chosen.lease_duration,
                                           .renew_fraction = chosen.lease_renew_fraction,
                                           .may_write = may_write,
                                           .on_contested = [this] { leadership_.note(Event::heartbeat_contested); }});
  lease.set_cluster_uid(registered.uid);
  const auto on_change = [this, &lease](const Json& cluster) {
    lease.set_cluster_uid(kube::uid_of(cluster));
    if (cluster.is_null()) return;
    see_cluster(cluster);
    // The labels of a Cluster that is not yet ours, or no longer, must not change what runs here.
    cluster_labels_ = base::fields(cluster, {"metadata", "labels"});
    if (!registration_->is_lost()) overrides_.set_cluster_labels(*cluster_labels_);
  };
  const status::ReportOptions options{.cluster = settings_.cluster.name,
                                      .agent_version = version_,
                                      .period = chosen.update_frequency,
                                      .success_threshold = chosen.success_threshold,
                                      .failure_threshold = chosen.failure_threshold,
                                      .summaries = chosen.resource_modeling,
                                      .resource_models = settings_.features.resource_models,
                                      .may_write = may_write,
                                      .busy = [this] { return controller_.busy(); },
                                      .on_change = on_change};
  base::spawn(lease.run());
  base::spawn(status::keep_cluster_reported(*hub_, member_, options));
}

void Agent::report_slices() {
  const status::SliceReporter::Options options{
      .cluster = settings_.cluster.name,
      .service_exports = settings_.controllers.service_export,
      .multi_cluster_services = settings_.controllers.endpointslice_collect && settings_.features.multi_cluster_service,
      .scope = settings_.scope,
      .may_write = [this] { return may_report(); }};
  base::spawn(slices_.emplace(*hub_, member_, options).run());
}

void Agent::follow_source() {
  const auto list_started = [this] {
    controller_.list_started();
    slices_await_.reset();
    if (slices_) slices_->works_list_started();
  };
  const auto needs_whole = [this](kube::Change change, const Json& metadata) {
    if (change == kube::Change::listed) leadership_.note(Event::source_progressed);
    const bool is_needed = controller_.needs_whole(change, metadata, !leadership_.state().is_store_trusted());
    // The look that must come before a write then travels beside the Work.
    if (auto* lease = leadership_.karmada_agent(); is_needed && lease != nullptr && !lease->fresh()) lease->look_soon();
    return is_needed;
  };
  const auto changed = [this](kube::Change change, const Json& work) {
    controller_.work_changed(change, work);
    if (!slices_) return;
    const bool lacks_spec = change != kube::Change::deleted && !source::is_whole(work);
    const Json whole =
        lacks_spec ? controller_.work_holding(work, {"EndpointSlice", "ServiceExport", "MultiClusterService"}) : Json();
    slices_->work_changed(change, whole.is_null() ? work : whole);
  };
  const auto fetched = [this] {
    controller_.works_fetched();
    // A report is withdrawn for what is absent, so every listed Work must have come.
    if (!slices_ || !slices_await_ || *slices_await_ >= source_->complete_until()) return;
    slices_await_.reset();
    slices_->works_list_finished();
  };
  const auto list_finished = [this, fetched] {
    controller_.list_finished();
    slices_await_ = base::Clock::now();
    fetched();
    leadership_.note(Event::source_progressed);
    if (hub_ == nullptr || joined_term_ == leadership_.state().term()) leadership_.note(Event::source_listed);
  };
  const auto current = [this](bool is_current) {
    works_current_ = is_current;
    leadership_.note(is_current ? Event::source_current : Event::source_lost);
  };
  const auto failed = [this](const kube::Reply&) {
    if (registration_) registration_->doubt();
    leadership_.note(Event::source_failed);
  };
  source_->follow({{list_started, changed, list_finished, current, failed}, needs_whole, fetched});
}

// Whatever else is switched off or waits for the hub, something must notice a member that has gone silent or come back.
base::Task<> Agent::keep_member_checked() {
  constexpr base::Duration kLongestQuiet = 15s;
  for (unsigned failures = 0;;) {
    if (!member_.link_up() || base::Clock::now() - member_.last_answer() >= kLongestQuiet) {
      kube::Request request{.path = "/readyz", .accept = "*/*", .timeout = 10s, .heartbeat = true};
      co_await member_.send(std::move(request));
    }
    failures = member_.link_up() ? 0 : failures + 1;
    if (failures == 0) co_await member_lost_.wait_for(kLongestQuiet);
    if (!member_.link_up()) co_await member_.pause(base::Backoff{.first = 1s, .longest = 5s}.delay(failures + 1));
  }
}

base::Task<> Agent::keep_store() {
  auto& degraded = base::metrics::gauge("worksync_store_degraded", "1 while the state directory cannot be written.");
  auto& encrypted = base::metrics::gauge("worksync_store_encrypted", "1 while an encrypted store is in use.");
  for (;;) {
    if (std::exchange(store_lost_, false)) {
      controller_.forget_stored();
      leadership_.note(Event::disk_disowned);
      overrides_.store_again();
      interpreters_.store_again();
      source_->relist();
    }
    degraded.Set(store_.degraded() ? 1 : 0);
    encrypted.Set(store_.encrypted() && !store_.degraded() ? 1 : 0);
    if (!store_.degraded()) {
      co_await store_trouble_.wait();
      continue;
    }
    const bool more_trouble = co_await store_trouble_.wait_for(30s);
    if (!more_trouble) store_.recover();
  }
}

void Agent::show_state() {
  probes_.set_ready(leadership_.ready());
  show_link("member", member_.link_up());
  if (hub_ != nullptr) show_link("hub", works_current_ || !leadership_.needs_hub());
}

}  // namespace agent
