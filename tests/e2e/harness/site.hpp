#pragma once

#include <list>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/e2e/harness/objects.hpp"
#include "tests/e2e/harness/process.hpp"
#include "tests/e2e/harness/relay.hpp"
#include "tests/e2e/harness/server.hpp"
#include "tests/e2e/harness/waiting.hpp"
#include "tests/support/scratch.hpp"

namespace e2e {

// The program under test: the one built beside the tests, or $WORKSYNC_BINARY.
std::string worksync_binary();

// A running `worksync`.
class Agent : public Process {
 public:
  // `command` gains the flags that put the probes and metrics on free ports.
  explicit Agent(Command command) : Agent(std::move(command), free_port(), free_port()) {}

  // The HTTP status of "/healthz" or "/readyz"; 0 if nothing answers.
  [[nodiscard]] int probe(const std::string& path) const;
  [[nodiscard]] std::string metrics() const;
  // One series, written as /metrics has it: `worksync_works{state="applied"}`. -1 if it is absent.
  [[nodiscard]] double metric(std::string_view series) const;
  [[nodiscard]] bool leads() const;

 private:
  Agent(Command command, int health_port, int metrics_port);
  int health_port_;
  int metrics_port_;
};

// The fixture of every end-to-end test: a cluster name and a member namespace that no other test has, with the hub
// rights of deploy/hub/member.yaml. Derive an empty class to name a suite.
class Site : public testing::Test {
 protected:
  Site();
  void TearDown() override;

  // Each writes `settings` to config_file() first.
  // Returns when the agent is ready, which a standby also is.
  Agent& start_agent(const Command& flags = {});
  // Returns at once.
  Agent& launch_agent(const Command& flags = {});
  // Such as `run_command({"status", "--output", "json"})`; `--config` is added.
  Finished run_command(const Command& arguments);
  std::filesystem::path config_file();
  // Any other way to run the agent. Its log is shown if the test fails.
  Agent& launch(Command command);
  static void await_ready(Agent& agent);

  // kube-controller-manager until the test ends. For example "serviceaccount-token", "csrsigning,bootstrapsigner".
  void start_controllers(const Server& server, const std::string& controllers);
  // One of deploy/hub, as the administrator with this kubeconfig.
  Finished run_hub_script(const std::string& name, const Command& arguments,
                          const std::filesystem::path& admin = hub().admin_kubeconfig());
  // A kubeconfig with this cluster's agent certificate, for a server or a relay.
  std::filesystem::path agent_kubeconfig(int port);

  // Objects in this test's namespace. A ConfigMap has the one key "value".
  [[nodiscard]] Json config_map(std::string_view name, std::string_view value = "wanted") const;
  [[nodiscard]] Json deployment(std::string_view name, int replicas = 2, std::string_view image = "nginx:1.27") const;
  // The value of that ConfigMap in the member; empty if there is none.
  [[nodiscard]] std::string live_value(std::string_view name) const;

  // A Work as Karmada makes one: with an id, the finalizer and stamped manifests. It is not sent.
  [[nodiscard]] Json new_work(std::string_view name, const std::vector<Json>& manifests) const;
  Json put_work(std::string_view name, const std::vector<Json>& manifests) const;
  // Sends a new Work and waits until it is applied.
  Json deliver(std::string_view name, const std::vector<Json>& manifests) const;
  // Replaces the manifests, without waiting.
  static Json revise(const Json& work, const std::vector<Json>& manifests);
  // Waits until `Applied` has this status for the Work's present generation, and returns the Work.
  static Json await_applied(const Json& work, std::string_view status = "True");
  // Waits for Applied=False, and returns its message.
  static std::string await_refusal(const Json& work);
  // Waits for Dispatching=False with this reason, for the Work's present generation, and returns its message.
  static std::string await_hold(const Json& work, std::string_view reason);
  // Deletes the Work and waits until it is gone.
  static void withdraw(const Json& work);

  // What this test's agents asked of a server since the test began, or since forget_requests().
  std::vector<Audited> requests(Server& server);
  std::vector<Audited> writes(Server& server);
  void forget_requests();

  // Also the name of the test's namespace in the member.
  const std::string cluster;
  const std::string ns = cluster;
  // The hub namespace of this cluster's Works.
  const std::string work_namespace;
  support::Scratch scratch;
  // Agents reach the servers through these.
  Relay hub_link;
  Relay member_link;
  // The configuration file. Election is off and no Secret is reported, until a test says otherwise.
  Json settings;

 private:
  std::list<Agent> agents_;
  std::list<Process> controllers_;
  std::map<std::string, std::size_t> forgotten_;
};

}  // namespace e2e
