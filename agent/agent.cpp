#include "agent/agent.hpp"

#include "agent/cluster_options.hpp"
#include "base/metrics.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace agent {
namespace {

using namespace std::chrono_literals;
using base::Json;

void show_link(const std::string& server, bool up) {
  base::metrics::gauge("worksync_server_up", "0 while the agent needs this server and cannot use it.",
                       {{"server", server}})
      .Set(up ? 1 : 0);
}

}  // namespace

Agent::Agent(const config::Settings& settings, std::string identity, kube::Client& member, kube::Client* hub,
             Probes& probes)
    : settings_(settings),
      probes_(probes),
      member_(member),
      hub_(hub),
      membership_(reported_membership(settings)),
      store_(settings.state_directory),
      discovery_(member),
      interpreters_(settings, store_, interpreter_),
      target_{.client = member,
              .discovery = discovery_,
              .interpreter = interpreter_,
              .field_validation = settings.sync.field_validation},
      controller_(settings, store_, target_, hub),
      site_(settings, store_),
      tenure_(settings, std::move(identity), store_, member, hub,
              {.term_began =
                   [this] {
                     if (hub_ != nullptr) base::spawn(join_hub(tenure_.term()));
                   },
               .mode_changed = [this](controller::Mode mode) { controller_.set_mode(mode); },
               .reviewed = [this] { show_state(); }}) {}

void Agent::start() {
  store_.listeners.degraded = [this] {
    tenure_.disown_disk();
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
      tenure_.member_returned();
    }
    show_state();
  });
  if (hub_ != nullptr && !settings_.controllers.cluster_status) {
    // With no Lease on the hub for a witness, any outage may have been a restore.
    hub_->on_link_change([this](bool up) {
      if (up) hub_->doubt_history();
    });
  }
  if (cluster::KarmadaAgentLease* karmada_agent = tenure_.karmada_agent()) {
    controller_.before_pass = [karmada_agent] {
      return karmada_agent->fresh() ? std::nullopt : std::optional(karmada_agent->glance());
    };
  }
  if (!settings_.overrides.empty()) {
    base::spawn(site_.follow([this] {
      controller_.set_customization(site_.customization());
      overrides_judged_ = true;
      review_rules();
    }));
  }
  interpreters_.start({.changed = [this] { controller_.rules_changed(); }, .progressed = [this] { review_rules(); }});
  if (hub_ == nullptr) follow_directory();
  controller_.start();
  tenure_.start();
  base::spawn(keep_member_checked());
  base::spawn(keep_store());
  if (hub_ != nullptr && settings_.controllers.cert_rotation) {
    const auto leads = [this] { return tenure_.may_write_hub(); };
    base::spawn(rotation_.emplace(*hub_, member_, rotation_options(settings_, leads)).run());
  }
}

base::Task<> Agent::stop() {
  co_await controller_.drain(1500ms);
  store_.sync();
  co_await tenure_.resign();
  store_.sync_however_long();
}

void Agent::review_rules() {
  tenure_.set_overrides_ready((settings_.overrides.empty() || overrides_judged_) && interpreters_.usable());
  tenure_.set_rules_ready(hub_ == nullptr || interpreters_.hub_listed());
}

void Agent::follow_directory() {
  const auto take_all = [this](const policy::Rendering& rendering) {
    site_.set_cluster_labels(base::fields(rendering.cluster, {"metadata", "labels"}));
    controller_.list_started();
    for (const auto& work : rendering.works) controller_.work_changed(kube::Change::listed, work);
    controller_.list_finished();
    tenure_.source_listed();
    tenure_.source_current(true);
  };
  base::spawn(source::follow_folder(
      settings_.directory, {.digest =
                                [this, take_all](const policy::FolderRead& read) {
                                  return [take_all, rendering = works_in(read, settings_)] { take_all(rendering); };
                                },
                            .failed = [this](const source::FolderFailure&) { tenure_.source_failed(); },
                            .wanted_again = [this] { return std::exchange(directory_wanted_again_, false); }}));
}

base::Task<> Agent::join_hub(unsigned term) {
  base::log::OutageLog outages("registering the cluster");
  cluster::KarmadaAgentLease& karmada_agent = *tenure_.karmada_agent();
  for (unsigned failures = 0; tenure_.term() == term;) {
    const bool answered = co_await karmada_agent.look();
    if (answered && karmada_agent.live()) {
      co_await base::sleep(1s);
      continue;
    }
    try {
      if (!answered) base::fail("cannot tell whether a karmada-agent is running: {}", karmada_agent.failure());
      if (failures == 0) tenure_.source_progressed();
      const auto registered = co_await cluster::register_cluster(*hub_, member_, membership_);
      if (tenure_.term() != term) co_return;
      outages.cleared();
      tenure_.source_progressed();
      joined_term_ = term;
      co_return start_hub_tasks(registered);
    } catch (const base::Error& error) {
      if (hub_->link_up() && member_.link_up()) outages.failed(error.what());
    }
    tenure_.source_failed();
    co_await (member_.link_up() ? *hub_ : member_).pause(base::Backoff{.first = 1s}.delay(++failures));
  }
}

void Agent::start_hub_tasks(const cluster::Registered& registered) {
  interpreters_.follow_hub(*hub_);
  if (works_ && secrets_) {
    secrets_->refresh();
    return works_->relist();
  }
  report_slices();
  watch_works();
  base::spawn(secrets_.emplace(*hub_, member_, membership_).run(registered));
  if (settings_.controllers.cluster_status) report_cluster(registered);
}

void Agent::report_cluster(const cluster::Registered& registered) {
  const auto& chosen = settings_.status;
  const auto may_write = [this] { return tenure_.may_write_hub(); };
  auto& lease =
      lease_.emplace(*hub_, status::ClusterLease::Options{.cluster = settings_.cluster.name,
                                                          .duration = chosen.lease_duration,
                                                          .renew_fraction = chosen.lease_renew_fraction,
                                                          .may_write = may_write,
                                                          .on_contested = [this] { tenure_.heartbeat_contested(); }});
  lease.set_cluster_uid(registered.uid);
  const auto on_change = [this, &lease](const Json& cluster) {
    lease.set_cluster_uid(kube::uid_of(cluster));
    if (!cluster.is_null()) site_.set_cluster_labels(base::fields(cluster, {"metadata", "labels"}));
  };
  auto& reporter =
      reporter_.emplace(*hub_, member_,
                        status::ClusterReporter::Options{.cluster = settings_.cluster.name,
                                                         .period = chosen.update_frequency,
                                                         .success_threshold = chosen.success_threshold,
                                                         .failure_threshold = chosen.failure_threshold,
                                                         .summaries = chosen.resource_modeling,
                                                         .resource_models = settings_.features.resource_models,
                                                         .may_write = may_write,
                                                         .busy = [this] { return controller_.busy(); },
                                                         .on_change = on_change});
  base::spawn(lease.run());
  base::spawn(reporter.run());
}

void Agent::report_slices() {
  const status::SliceReporter::Options options{
      .cluster = settings_.cluster.name,
      .service_exports = settings_.controllers.service_export,
      .multi_cluster_services = settings_.controllers.endpointslice_collect && settings_.features.multi_cluster_service,
      .may_write = [this] { return tenure_.may_write_hub(); }};
  base::spawn(slices_.emplace(*hub_, member_, options).run());
}

void Agent::watch_works() {
  kube::WatchHandlers handlers{.list_started =
                                   [this] {
                                     controller_.list_started();
                                     slices_->works_list_started();
                                   },
                               .changed =
                                   [this](kube::Change change, const Json& work) {
                                     if (change == kube::Change::listed) tenure_.source_progressed();
                                     controller_.work_changed(change, work);
                                     slices_->work_changed(change, work);
                                   },
                               .list_finished =
                                   [this] {
                                     controller_.list_finished();
                                     slices_->works_list_finished();
                                     tenure_.source_progressed();
                                     if (joined_term_ == tenure_.term()) tenure_.source_listed();
                                   },
                               .current =
                                   [this](bool current) {
                                     works_current_ = current;
                                     tenure_.source_current(current);
                                   },
                               .failed = [this](const kube::Reply&) { tenure_.source_failed(); }};
  const std::string path = kube::api_path(work::kApiVersion, "works", work::execution_space(settings_.cluster.name));
  works_.emplace(*hub_, kube::Selection{.path = path, .vital = true}, std::move(handlers));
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
  for (;;) {
    if (std::exchange(store_lost_, false)) {
      controller_.forget_stored();
      tenure_.disown_disk();
      site_.store_again();
      interpreters_.store_again();
      directory_wanted_again_ = true;
      if (works_) works_->relist();
    }
    degraded.Set(store_.degraded() ? 1 : 0);
    if (!store_.degraded()) {
      co_await store_trouble_.wait();
      continue;
    }
    const bool more_trouble = co_await store_trouble_.wait_for(30s);
    if (!more_trouble) store_.recover();
  }
}

void Agent::show_state() {
  probes_.set_ready(tenure_.ready());
  show_link("member", member_.link_up());
  if (hub_ != nullptr) show_link("hub", works_current_ || !tenure_.needs_hub());
}

}  // namespace agent
