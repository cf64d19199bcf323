#include "inspect/link.hpp"

#include "cluster/registration.hpp"
#include "config/endpoints.hpp"
#include "work/names.hpp"

namespace inspect {

Link::Link(const config::Settings& settings, To server) : name(server == To::hub ? "hub" : "member") {
  try {
    client.emplace(server == To::hub ? config::hub_endpoint(settings) : config::member_endpoint(settings),
                   kube::ClientOptions{.name = name, .log_outages = false});
  } catch (const std::exception& error) {
    fault = Fault::kubeconfig;
    cause = error.what();
  }
}

base::Task<> Link::probe() {
  if (!client) co_return;
  // Every authenticated user may read this, and an anonymous one may not.
  kube::Request request{.path = "/api", .timeout = std::chrono::seconds(5), .heartbeat = true};
  const kube::Reply reply = co_await client->send(std::move(request));
  if (reply.ok() && reply.body.find(R"("APIVersions")") != std::string::npos) co_return;
  fault = reply.code == 401 || reply.forbidden() ? Fault::credentials : Fault::unreachable;
  cause = reply.ok() ? "what answers is not a Kubernetes API server" : reply.problem();
}

Links::Links(const config::Settings& settings, Hub with_hub) : member(settings, Link::To::member) {
  base::run(member.probe());
  if (settings.directory.empty()) hub.emplace(settings, Link::To::hub);
  if (hub && with_hub == Hub::probed) base::run(hub->probe());
}

std::string Links::why_displaced(std::string_view cluster_name) {
  if (!hub || !hub->up() || !member.up()) return {};
  try {
    const kube::Reply reply = base::run(hub->client->get(work::cluster_path(cluster_name)));
    return reply.ok() ? cluster::why_not_ours(reply.json(), base::run(cluster::cluster_id(*member.client))) : "";
  } catch (const base::Error&) {
    return {};
  }
}

}  // namespace inspect
