#include "tests/e2e/harness/site.hpp"

#include <csignal>
#include <iostream>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"
#include "work/stamp.hpp"

namespace e2e {
namespace {

constexpr std::size_t kLogsShown = 4;
constexpr std::size_t kLogBytesShown = 6000;

Command joined(Command first, const Command& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

kube::Reply fetch_local(int port, const std::string& path) {
  // A raw socket, since kube::Client would log each refused connection as an outage.
  boost::asio::ip::tcp::iostream stream;
  stream.expires_after(5s);
  stream.connect("127.0.0.1", std::to_string(port));
  stream << "GET " << path << " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n" << std::flush;
  kube::Reply reply;
  std::string protocol;
  stream >> protocol >> reply.code;
  std::getline(stream, reply.body, '\0');
  reply.body.erase(0, std::min(reply.body.find("\r\n\r\n"), reply.body.size()));
  return reply;
}

std::string member_rights(const std::string& cluster) {
  constexpr std::string_view kPlaceholder = "MEMBER";
  std::string text = base::read_file(WORKSYNC_SOURCE_DIR "/deploy/hub/member.yaml");
  for (std::size_t at = 0; (at = text.find(kPlaceholder, at)) != std::string::npos;) {
    text.replace(at, kPlaceholder.size(), cluster);
  }
  return text;
}

base::Array stamped_manifests(const Json& work, const std::vector<Json>& manifests) {
  base::Array stamped;
  for (Json manifest : manifests) {
    work::stamp(manifest, work::Owner::of(work));
    stamped.push_back(std::move(manifest));
  }
  return stamped;
}

}  // namespace

std::string worksync_binary() {
  const char* chosen = std::getenv("WORKSYNC_BINARY");
  return chosen != nullptr ? chosen : WORKSYNC_BINARY_DIR "/worksync";
}

Agent::Agent(Command command, int health_port, int metrics_port)
    : Process(joined(std::move(command), {fmt::format("--health-probe-bind-address=127.0.0.1:{}", health_port),
                                          fmt::format("--metrics-bind-address=127.0.0.1:{}", metrics_port)})),
      health_port_(health_port),
      metrics_port_(metrics_port) {}

int Agent::probe(const std::string& path) const { return fetch_local(health_port_, path).code; }

std::string Agent::metrics() const { return fetch_local(metrics_port_, "/metrics").body; }

double Agent::metric(std::string_view series) const {
  const std::string all = metrics();
  const std::string start = fmt::format("\n{} ", series);
  const std::size_t at = all.find(start);
  return at == std::string::npos ? -1 : std::stod(all.substr(at + start.size()));
}

bool Agent::leads() const {
  return std::ranges::any_of(base::split(metrics(), '\n'), [](const std::string& line) {
    return line.starts_with("leader_election_master_status") && line.ends_with(" 1");
  });
}

Site::Site()
    : cluster("site-" + base::random_uuid().substr(0, 8)),
      work_namespace(work::execution_space(cluster)),
      hub_link(hub().port()),
      member_link(member().port()) {
  hub().kubectl({"create", "--validate=false", "--filename", scratch.write("rights.yaml", member_rights(cluster))});
  member().create(namespace_object(ns));
  settings = {{"cluster", {{"name", cluster}, {"kubeconfig", agent_kubeconfig(member_link.port()).string()}}},
              {"hub", {{"kubeconfig", agent_kubeconfig(hub_link.port()).string()}, {"reportSecrets", base::Array()}}},
              {"stateDirectory", (scratch.path() / "state").string()},
              {"leaderElection", {{"enabled", false}}}};
}

void Site::TearDown() {
  for (Agent& agent : agents_) {
    const int status = agent.kill();
    EXPECT_THAT(status, testing::AnyOf(testing::Lt(128), 128 + SIGKILL, 128 + SIGTERM)) << "an agent crashed";
  }
  while (agents_.size() > (HasFailure() ? kLogsShown : 0)) agents_.pop_front();
  for (const Agent& agent : agents_) {
    const std::string log = agent.log();
    std::cout << "--- the end of an agent's log\n" << log.substr(log.size() - std::min(log.size(), kLogBytesShown));
  }
  // The next test registers the same member under another name.
  for (const Json& each : hub().list(work::kClusterApiVersion, "Cluster")) hub().erase(each);
}

std::filesystem::path Site::agent_kubeconfig(int port) {
  return scratch.write(fmt::format("{}.kubeconfig", port),
                       output_of(servers_command({"kubeconfig", cluster, std::to_string(port)})));
}

std::filesystem::path Site::config_file() {
  auto file = scratch.path() / "worksync.yaml";
  base::write_private_file(file, base::to_pretty_json(settings));
  return file;
}

Agent& Site::launch(Command command) { return agents_.emplace_back(std::move(command)); }

Agent& Site::launch_agent(const Command& flags) {
  return launch(joined({worksync_binary(), "--config", config_file()}, flags));
}

Agent& Site::start_agent(const Command& flags) {
  Agent& agent = launch_agent(flags);
  await_ready(agent);
  return agent;
}

void Site::await_ready(Agent& agent) {
  eventually("the agent is ready", [&] { return !agent.running() || agent.probe("/readyz") == 200; });
  if (!agent.running()) base::fail("the agent ended with status {}", agent.wait());
}

Finished Site::run_command(const Command& arguments) {
  return run_to_end(joined(joined({worksync_binary()}, arguments), {"--config", config_file()}));
}

void Site::start_controllers(const Server& server, const std::string& controllers) {
  controllers_.emplace_back(servers_command({"controllers", server.name(), controllers}));
}

Finished Site::run_hub_script(const std::string& name, const Command& arguments, const std::filesystem::path& admin) {
  const std::string path =
      WORKSYNC_SOURCE_DIR "/.tools/bin:" + base::environment("KUBEBUILDER_ASSETS") + ":" + base::environment("PATH");
  return run_to_end(joined({"env", "PATH=" + path, "KUBECONFIG=" + admin.string(),
                            "KUBECACHEDIR=" + scratch.path().string(), WORKSYNC_SOURCE_DIR "/deploy/hub/" + name},
                           arguments));
}

Json Site::config_map(std::string_view name, std::string_view value) const {
  return merged(kube::new_object("v1", "ConfigMap", ns, name), setting({"data", "value"}, value));
}

Json Site::deployment(std::string_view name, int replicas, std::string_view image) const {
  Json made = kube::new_object("apps/v1", "Deployment", ns, name);
  base::ensure(made, {"spec", "replicas"}) = replicas;
  base::ensure(made, {"spec", "selector", "matchLabels", "app"}) = name;
  base::ensure(made, {"spec", "template", "metadata", "labels", "app"}) = name;
  base::ensure(made, {"spec", "template", "spec", "containers"})
      .emplace_array()
      .push_back(base::Object{{"name", "main"}, {"image", image}});
  return made;
}

std::string Site::live_value(std::string_view name) const {
  return std::string(base::text(member().get(config_map(name)), {"data", "value"}));
}

Json Site::new_work(std::string_view name, const std::vector<Json>& manifests) const {
  Json made = kube::new_object(work::kApiVersion, "Work", work_namespace, name);
  kube::set_label(made, work::kPermanentId, base::random_uuid());
  base::ensure(made, {"metadata", "finalizers"}).emplace_array().emplace_back(work::kFinalizer);
  base::Array stamped = stamped_manifests(made, manifests);
  base::ensure(made, {"spec", "workload", "manifests"}) = std::move(stamped);
  return made;
}

Json Site::put_work(std::string_view name, const std::vector<Json>& manifests) const {
  return hub().create(new_work(name, manifests));
}

Json Site::deliver(std::string_view name, const std::vector<Json>& manifests) const {
  return await_applied(put_work(name, manifests));
}

Json Site::revise(const Json& work, const std::vector<Json>& manifests) {
  return hub().patch(work, setting({"spec", "workload", "manifests"}, stamped_manifests(work, manifests)));
}

Json Site::await_applied(const Json& work, std::string_view status) {
  Json now;
  try {
    eventually("the Work is judged", [&] {
      now = hub().get(work);
      return is_judged(now, status);
    });
  } catch (const base::Error& error) {
    base::fail("Work {} never had Applied={}, but {} ({})", kube::name_of(work), status,
               base::to_json(base::at(now, {"status", "conditions"})), error.what());
  }
  return now;
}

std::string Site::await_refusal(const Json& work) { return condition_message(await_applied(work, "False"), "Applied"); }

std::string Site::await_hold(const Json& work, std::string_view reason) {
  Json now;
  eventually(fmt::format("Work {} is held by {}", kube::name_of(work), reason), [&] {
    now = hub().get(work);
    return condition_reason(now, "Dispatching") == reason &&
           base::at(kube::condition(now, "Dispatching"), {"observedGeneration"}) ==
               base::at(now, {"metadata", "generation"});
  });
  return condition_message(now, "Dispatching");
}

void Site::withdraw(const Json& work) {
  hub().remove(work);
  eventually(fmt::format("Work {} is gone", kube::name_of(work)), [&] { return !hub().has(work); });
}

std::vector<Audited> Site::requests(Server& server) {
  const auto& all = server.audit();
  std::vector<Audited> ours;
  std::copy_if(all.begin() + static_cast<std::ptrdiff_t>(forgotten_[server.name()]), all.end(),
               std::back_inserter(ours),
               [&](const Audited& request) { return request.user == "system:karmada:agent:" + cluster; });
  return ours;
}

std::vector<Audited> Site::writes(Server& server) {
  auto found = requests(server);
  std::erase_if(found, [](const Audited& request) { return !request.write; });
  return found;
}

void Site::forget_requests() {
  for (Server* server : {&hub(), &member()}) forgotten_[server->name()] = server->audit().size();
}

}  // namespace e2e
