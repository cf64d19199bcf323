#include "hub/reading.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "base/text.hpp"
#include "work/keys.hpp"

namespace hub {
namespace {

// How long to wait before another try. Empty if there is to be none.
std::optional<base::Duration> delay_after(const kube::Client& hub, const kube::Reply& reply, unsigned tries) {
  // These cover the change of an etcd's leader, or the restart of one server behind a load balancer.
  constexpr unsigned kMostTries = 6;
  const bool was_cut =
      reply.unanswered() && tries == 1 && base::Clock::now() - hub.last_answer() < std::chrono::seconds(10);
  const bool may_pass = was_cut || reply.code == 429 || reply.code >= 500;
  if (tries >= kMostTries || !may_pass) return std::nullopt;
  return reply.retry_after + base::Backoff().delay(tries);
}

}  // namespace

void ClusterChoice::refuse_for_matching_none() const {
  base::fail("no Cluster on the hub matches --clusters {}; see: kubectl get clusters --show-labels",
             base::printable(text));
}

std::string hub_path(std::string_view api_version, std::string_view kind, std::string_view ns, std::string_view name) {
  return kube::api_path(api_version, base::lower(kind) + "s", ns, name);
}

base::Task<kube::Reply> send_to_hub(kube::Client& hub, kube::Request request) {
  for (unsigned tries = 1;; ++tries) {
    const bool reads = std::string_view(request.method) == "GET";
    kube::Reply reply = co_await (reads ? hub.get(request.path) : hub.send(request));
    const auto delay = delay_after(hub, reply, tries);
    // The client has already waited out 429s.
    if (!delay || reply.code == 429) co_return reply;
    co_await base::sleep(*delay);
  }
}

base::Task<kube::Reply> list_on_hub(kube::Client& hub, std::string_view kind, kube::Selection selection,
                                    kube::ItemHandler each) {
  kube::Reply reply;
  for (unsigned tries = 1;; ++tries) {
    reply = co_await kube::list(hub, selection, each);
    selection.not_older_than.clear();
    const auto delay = delay_after(hub, reply, tries);
    if (!delay) break;
    co_await base::sleep(*delay);
  }
  if (reply.not_found())
    base::fail("{} has no kind {}; if it is to be the hub, set it up with: kubectl apply -k deploy/hub",
               hub.endpoint().url, kind);
  if (!reply.ok()) base::fail("cannot list the hub's {}s: {}", kind, reply.problem());
  co_return reply;
}

std::vector<kube::Selection> work_selections(const std::set<std::string>& namespaces, const std::string& labels) {
  // Well below the streams that a server allows one connection.
  constexpr std::size_t kMostApart = 32;
  std::vector<kube::Selection> selections;
  for (const auto& ns : namespaces.size() <= kMostApart ? namespaces : std::set<std::string>{""})
    selections.push_back({.path = hub_path(work::kApiVersion, "Work", ns), .labels = labels});
  return selections;
}

}  // namespace hub
