#include <malloc.h>

#include <csignal>
#include <cstdlib>

#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/signal_set.hpp>

#include "agent/agent.hpp"
#include "agent/systemd.hpp"
#include "cli/commands.hpp"
#include "config/endpoints.hpp"
#include "store/directory_lock.hpp"

namespace cli {
namespace {

// The first signal asks for an orderly stop. A second ends the process at once.
class StopRequest {
 public:
  StopRequest() {
    signals_.async_wait([this](const boost::system::error_code& cancelled, int) {
      if (cancelled) return;
      wakeup.set();
      signals_.async_wait([](const boost::system::error_code& ended, int) {
        if (!ended) std::_Exit(1);
      });
    });
  }

  base::Event wakeup;

 private:
  boost::asio::signal_set signals_{base::loop(), SIGTERM, SIGINT};
};

// False if told to stop first.
base::Task<bool> wait_for_directory(store::DirectoryLock& lock, agent::Probes& probes, StopRequest& stop) {
  if (lock.try_acquire()) co_return true;
  base::log::warn("standing by: another agent is using the state directory");
  // A rollout that starts the new pod first waits for it to be ready before it stops the old one.
  probes.set_ready(true);
  while (!lock.try_acquire()) {
    const bool stopped = co_await stop.wakeup.wait_for(std::chrono::milliseconds(200));
    if (stopped) co_return false;
  }
  probes.set_ready(false);
  co_return true;
}

base::Task<> serve(const config::Settings& settings, kube::Client& member, kube::Client* hub, agent::Probes& probes) {
  StopRequest stop;
  base::spawn(probes.beat());
  // Without waiting for any server, so that a boot never waits for the uplink.
  agent::systemd::notify("READY=1");
  base::log::info("starting", {{"version", version()}, {"cluster", settings.cluster.name}});

  store::DirectoryLock lock(settings.state_directory);
  std::optional<agent::Agent> agent;
  const bool has_directory = co_await wait_for_directory(lock, probes, stop);
  if (has_directory) {
    agent.emplace(settings, boost::asio::ip::host_name() + "_" + lock.holder_id(), member, hub, probes, version())
        .start();
    co_await stop.wakeup.wait();
  }
  agent::systemd::notify("STOPPING=1");
  probes.set_ready(false);
  if (agent) co_await agent->stop();
  base::log::info("stopped");
  // Watches and timers are still suspended inside the agent, and a script's thread may be running: nothing is
  // destroyed.
  std::_Exit(0);
}

int run_agent(const Arguments& arguments) {
  // One thread does nearly all the work, and each further arena would hold memory of its own.
  mallopt(M_ARENA_MAX, 1);
  const config::Settings& settings = arguments.settings;
  // A wrong key must stop even an agent that would only stand by.
  controller::trust_of(settings);
  kube::Client member(config::member_endpoint(settings),
                      {.name = "member", .rate = settings.cluster.qps, .burst = settings.cluster.burst});
  std::optional<kube::Client> hub;
  if (settings.directory.empty()) {
    hub.emplace(config::hub_endpoint(settings),
                kube::ClientOptions{.name = "hub", .rate = settings.hub.qps, .burst = settings.hub.burst});
  }
  export_build_info();
  agent::Probes probes(settings.listen);
  try {
    base::run(serve(settings, member, hub ? &*hub : nullptr, probes));
  } catch (const std::exception& error) {
    base::log::error("cannot go on", {{"cause", error.what()}});
  }
  std::_Exit(1);
}

}  // namespace

Command run_command() {
  return {.summary = "Runs the agent: pulls this cluster's Works, applies them and reports their status.",
          .examples = {"worksync --config /etc/worksync/worksync.yaml",
                       "worksync --cluster-name=shop-17 --karmada-kubeconfig=hub.kubeconfig"},
          .takes_settings = true,
          .run = run_agent};
}

}  // namespace cli
