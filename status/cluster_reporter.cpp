#include "status/cluster_reporter.hpp"

#include <optional>

#include "base/error.hpp"
#include "base/metrics.hpp"
#include "kube/object.hpp"
#include "kube/retry.hpp"
#include "kube/watch.hpp"
#include "status/api_list.hpp"
#include "status/cluster_status.hpp"
#include "status/inventory.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace status {
namespace {

using base::Json;

constexpr base::Duration kProbeTimeout = std::chrono::seconds(10);
constexpr base::Duration kVersionPeriod = std::chrono::minutes(1);
constexpr base::Duration kLongestWaitForWorks = std::chrono::seconds(30);
// Bounds the rate of writes, should someone else keep undoing ours.
constexpr base::Duration kRestAfterRound{200};

std::string_view reported_readiness(const Json& cluster) {
  return base::text(kube::condition(cluster, "Ready"), {"status"});
}

base::Task<kube::Reply> ask_member(kube::Client& member, std::string path) {
  return member.send({.path = std::move(path), .timeout = kProbeTimeout, .heartbeat = true});
}

class ClusterReporter {
 public:
  ClusterReporter(kube::Client& hub, kube::Client& member, ReportOptions options)
      : hub_(hub),
        member_(member),
        options_(std::move(options)),
        damper_(options_.success_threshold, options_.failure_threshold) {}

  base::Task<> run() {
    watch_cluster();
    base::spawn(keep_probing());
    for (;;) {
      const bool done = co_await retry_.attempt(publish());
      if (!done) continue;
      co_await base::sleep(kRestAfterRound);
      co_await news_.wait();
    }
  }

 private:
  void watch_cluster() {
    const auto changed = [this](kube::Change change, const Json& cluster) {
      if (kube::name_of(cluster) != options_.cluster) return;
      if (change == kube::Change::deleted) return lose_cluster();
      listed_ = true;
      take_cluster(cluster);
    };
    const auto finished = [this] {
      if (!listed_) lose_cluster();
    };
    cluster_watch_.emplace(hub_,
                           kube::Selection{.path = work::cluster_path(), .fields = "metadata.name=" + options_.cluster},
                           kube::WatchHandlers{[this] { listed_ = false; }, changed, finished});
  }

  void take_cluster(const Json& cluster) {
    if (kube::uid_of(cluster) != kube::uid_of(cluster_) ||
        reported_readiness(cluster) != reported_readiness(cluster_) ||
        base::at(cluster, {"spec"}) != base::at(cluster_, {"spec"})) {
      news_.set();
    }
    cluster_ = cluster;
    // Karmada's own API server lists items without their type.
    base::ensure(cluster_, {"apiVersion"}) = work::kClusterApiVersion;
    base::ensure(cluster_, {"kind"}) = "Cluster";
    base::erase(cluster_, {"metadata", "managedFields"});
    if (std::exchange(gone_, false)) returned_.notify_all();
    if (options_.on_change) options_.on_change(cluster_);
  }

  void lose_cluster() {
    if (std::exchange(gone_, true)) return;
    if (!cluster_.is_null()) {
      base::log::warn("the Cluster was deleted on the hub; its status is no longer reported",
                      {{"cluster", options_.cluster}});
    }
    cluster_ = nullptr;
    damper_ = Damper(options_.success_threshold, options_.failure_threshold);
    node_watch_.reset();
    pod_watch_.reset();
    nodes_listed_ = pods_listed_ = false;
    inventory_.clear_nodes();
    inventory_.clear_pods();
    if (options_.on_change) options_.on_change(cluster_);
  }

  base::Task<> start_inventory() {
    const auto latest = base::Clock::now() + kLongestWaitForWorks;
    while (options_.busy() && base::Clock::now() < latest) co_await base::sleep(kRestAfterRound);
    inventory_starting_ = false;
    if (!gone_) watch_inventory();
  }

  void watch_inventory() {
    const auto handlers = [this](bool* listed, auto clear, auto put, auto remove) {
      const auto started = [=, this] {
        *listed = false;
        (inventory_.*clear)();
      };
      const auto changed = [=, this](kube::Change change, const Json& item) {
        (inventory_.*(change == kube::Change::deleted ? remove : put))(item);
      };
      const auto finished = [=, this] {
        *listed = true;
        news_.set();
      };
      return kube::WatchHandlers{started, changed, finished};
    };
    node_watch_.emplace(
        member_, kube::Selection{.path = kube::api_path("v1", "nodes")},
        handlers(&nodes_listed_, &Inventory::clear_nodes, &Inventory::put_node, &Inventory::remove_node));
    pod_watch_.emplace(
        member_,
        kube::Selection{.path = kube::api_path("v1", "pods"), .fields = "status.phase!=Succeeded,status.phase!=Failed"},
        handlers(&pods_listed_, &Inventory::clear_pods, &Inventory::put_pod, &Inventory::remove_pod));
  }

  base::Task<> keep_probing() {
    auto& durations = base::metrics::histogram(
        "cluster_sync_status_duration_seconds", "Time that one round of collecting the cluster's status takes.",
        {.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}, {{"member_cluster", options_.cluster}});
    while (true) {
      while (gone_) co_await returned_.wait();
      const auto began = base::Clock::now();
      co_await probe();
      durations.Observe(std::chrono::duration<double>(base::Clock::now() - began).count());
      if (!gone_) co_await member_.pause(options_.period);
    }
  }

  base::Task<> probe() {
    kube::Reply health = co_await ask_member(member_, "/readyz");
    if (health.code == 404) health = co_await ask_member(member_, "/healthz");
    // A request that our own gate held back says nothing about the member.
    if (!member_.link_up() && member_.link_failure().empty()) co_return;
    const Probe result = probe_result(health.code);
    if (result == Probe::ready) {
      if (damper_.latest() != Probe::ready || base::Clock::now() >= version_due_) co_await read_version();
      co_await apis_.refresh(member_);
      if (options_.summaries && !node_watch_ && !std::exchange(inventory_starting_, true))
        base::spawn(start_inventory());
    }
    if (gone_) co_return;
    damper_.observe(result, base::Clock::now());
    news_.set();
  }

  base::Task<> read_version() {
    const kube::Reply reply = co_await ask_member(member_, "/version");
    try {
      std::string version(base::text(reply.json(), {"gitVersion"}));
      if (version.empty()) base::fail("the reply is not a version");
      version_ = std::move(version);
      version_due_ = base::Clock::now() + kVersionPeriod;
    } catch (const base::Error& error) {
      base::log::debug("could not read the member's version", {{"cause", error.what()}});
    }
  }

  [[nodiscard]] Json wanted_status() {
    Json status = base::fields(cluster_, {"status"});
    base::ensure(status, {"agentVersion"}) = options_.agent_version;
    const auto now = base::wall_now();
    if (const auto verdict = damper_.verdict(reported_readiness(cluster_))) put_readiness(status, *verdict, now);
    if (damper_.latest() != Probe::ready || !says_ready(status)) return status;

    MemberFacts facts{.version = version_,
                      .apis = apis_.enablements(base::items(status, {"apiEnablements"})),
                      .apis_complete = apis_.complete()};
    if (nodes_listed_) facts.nodes = inventory_.node_summary();
    if (nodes_listed_ && pods_listed_) {
      const base::Array none;
      facts.resources = inventory_.resource_summary(
          options_.resource_models ? base::items(cluster_, {"spec", "resourceModels"}) : none);
    }
    put_facts(status, std::move(facts), now);
    return status;
  }

  // False if it has to be tried again.
  base::Task<bool> publish() {
    if (!damper_.latest()) co_return true;
    Json status = wanted_status();
    export_cluster_metrics(options_.cluster, status);
    if (cluster_.is_null() || status == base::at(cluster_, {"status"})) co_return true;
    // A hub that stores less than it is sent would otherwise be sent the same again each round.
    const auto hash = base::hash_json(status);
    const std::string based_on(kube::version_of(cluster_));
    if (written_ == base::hash_text(based_on, hash)) co_return true;
    // Each write sends the whole Cluster twice, so only a change of readiness may outpace a slow heartbeat.
    if (base::Clock::now() < next_routine_write_ && says_ready(status) == says_ready(base::at(cluster_, {"status"})))
      co_return true;
    if (!options_.may_write()) co_return false;

    // Karmada's status endpoint writes the spec too, so the whole object goes, under its resourceVersion.
    const bool is_complete = !options_.summaries || (nodes_listed_ && pods_listed_);
    Json cluster = cluster_;
    base::ensure(cluster, {"status"}) = std::move(status);
    kube::Request request{.method = "PUT",
                          .path = work::cluster_path(options_.cluster) + "/status",
                          .body = base::to_json(cluster),
                          .accept = kube::media::kMetadata};
    const kube::Reply reply = co_await hub_.send(std::move(request));
    if (reply.lost_race()) {
      co_await read_cluster_again();
      co_return false;
    }
    const std::string version(kube::version_of(reply.json()));
    written_ = base::hash_text(version, hash);
    if (is_complete) next_routine_write_ = base::Clock::now() + hub_.endpoint().slow_heartbeat;
    if (kube::version_of(cluster_) == based_on) {
      base::ensure(cluster, {"metadata", "resourceVersion"}) = version;
      cluster_ = std::move(cluster);
    }
    co_return true;
  }

  base::Task<> read_cluster_again() {
    const std::string known(kube::version_of(cluster_));
    const kube::Reply reply = co_await hub_.get(work::cluster_path(options_.cluster));
    // What the watch has brought meanwhile may be newer still.
    if (!gone_ && kube::version_of(cluster_) == known) take_cluster(reply.json());
  }

  kube::Client& hub_;
  kube::Client& member_;
  ReportOptions options_;

  // Null until it is known, and when it is gone.
  base::Json cluster_;
  bool gone_ = false;
  bool listed_ = false;
  base::Signal returned_;
  // The last status written, as a hash that is seeded with the resourceVersion that it got.
  std::uint64_t written_ = 0;
  base::Clock::time_point next_routine_write_;

  Damper damper_;
  std::string version_;
  base::Clock::time_point version_due_;
  ApiList apis_;
  Inventory inventory_;
  bool inventory_starting_ = false;
  bool nodes_listed_ = false;
  bool pods_listed_ = false;

  base::Event news_;
  kube::Retry retry_{"reporting the cluster's status", {.longest = std::chrono::seconds(10)}, hub_};
  std::optional<kube::Watch> cluster_watch_;
  std::optional<kube::Watch> node_watch_;
  std::optional<kube::Watch> pod_watch_;
};

}  // namespace

base::Task<> keep_cluster_reported(kube::Client& hub, kube::Client& member, ReportOptions options) {
  ClusterReporter reporter(hub, member, std::move(options));
  co_await reporter.run();
}

}  // namespace status
