#include "hub/reading.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "base/text.hpp"
#include "work/keys.hpp"

namespace hub {

void ClusterChoice::refuse_for_matching_none() const {
  base::fail("no Cluster on the hub matches --clusters {}; see: kubectl get clusters --show-labels",
             base::printable(text));
}

std::string hub_path(std::string_view api_version, std::string_view kind, std::string_view ns, std::string_view name) {
  return kube::api_path(api_version, base::lower(kind) + "s", ns, name);
}

base::Task<kube::Reply> list_on_hub(kube::Client& hub, std::string_view kind, kube::Selection selection,
                                    kube::ItemHandler each) {
  const kube::Reply reply = co_await kube::list(hub, std::move(selection), std::move(each));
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
