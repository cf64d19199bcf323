#include "status/api_list.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "kube/discovery.hpp"
#include "kube/object.hpp"

namespace status {
namespace {

using base::Json;

constexpr std::string_view kAggregatedDiscovery =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
    "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";
constexpr base::Duration kDiscoveryTimeout = std::chrono::seconds(10);
// An older server's index does not show a new kind in an API version that was already there.
constexpr base::Duration kWalkPeriod = std::chrono::minutes(1);

base::Array enabled_resources(const std::map<std::string_view, std::string_view>& kind_by_name) {
  base::Array resources;
  resources.reserve(kind_by_name.size());
  for (const auto& [name, kind] : kind_by_name) resources.emplace_back(base::Object{{"name", name}, {"kind", kind}});
  return resources;
}

base::Task<std::optional<base::Array>> read_api_version(kube::Client& member, std::string api_version) {
  try {
    kube::Request request{.path = kube::api_path(api_version, ""), .timeout = kDiscoveryTimeout};
    const kube::Reply reply = co_await member.send(std::move(request));
    const Json list = reply.json();
    if (base::text(list, {"groupVersion"}) != api_version) co_return std::nullopt;
    const auto resources = kube::resources_in(list);
    std::map<std::string_view, std::string_view> kinds;
    for (const auto& resource : resources) kinds[resource.plural] = resource.kind;
    co_return enabled_resources(kinds);
  } catch (const base::Error&) {
    co_return std::nullopt;
  }
}

}  // namespace

ServedVersions versions_in_aggregate(const Json& list) {
  ServedVersions served;
  for (const auto& group : base::items(list, {"items"})) {
    const auto name = kube::name_of(group);
    for (const auto& version : base::items(group, {"versions"})) {
      auto& resources = served[fmt::format("{}{}{}", name, name.empty() ? "" : "/", base::text(version, {"version"}))];
      if (base::text(version, {"freshness"}) == "Stale") continue;
      std::map<std::string_view, std::string_view> kinds;
      for (const auto& resource : base::items(version, {"resources"})) {
        // An entry with no kind only holds subresources.
        const auto kind = base::text(resource, {"responseKind", "kind"});
        if (!kind.empty()) kinds[base::text(resource, {"resource"})] = kind;
      }
      resources = enabled_resources(kinds);
    }
  }
  return served;
}

base::Task<> ApiList::refresh(kube::Client& member) {
  for (auto& root : roots_) {
    try {
      co_await read(member, root);
      root.answered = true;
    } catch (const base::Error& error) {
      root.answered = false;
      base::log::debug("could not list the member's APIs", {{"path", root.path}, {"cause", error.what()}});
    }
  }
}

base::Task<> ApiList::read(kube::Client& member, Root& root) {
  kube::Request request{.path = std::string(root.path),
                        .accept = kAggregatedDiscovery,
                        .timeout = kDiscoveryTimeout,
                        .if_none_match = root.etag};
  const kube::Reply reply = co_await member.send(std::move(request));
  if (reply.code == 304) co_return;
  Json index = reply.json();
  const auto kind = kube::kind_of(index);
  if (kind == "APIGroupDiscoveryList") {
    root.versions = versions_in_aggregate(index);
    root.etag = reply.etag;
  } else if (kind == "APIVersions" || kind == "APIGroupList") {
    root.etag.clear();
    co_await walk(member, root, std::move(index));
  } else {
    base::fail("the reply is not a list of APIs");
  }
}

base::Task<> ApiList::walk(kube::Client& member, Root& root, Json index) {
  const auto hash = base::hash_json(index);
  if (std::exchange(root.index_hash, hash) == hash && base::Clock::now() < root.walk_due) co_return;
  ServedVersions served;
  for (const auto& api_version : kube::versions_in(index)) {
    auto& resources = served[api_version];
    if (member.link_up()) resources = co_await read_api_version(member, api_version);
  }
  root.versions = std::move(served);
  root.walk_due = base::Clock::now() + kWalkPeriod;
}

base::Array ApiList::enablements(const base::Array& reported) const {
  std::map<std::string_view, const base::Array*> served;
  for (const auto& entry : reported) {
    const auto api_version = base::text(entry, {"groupVersion"});
    const Root& root = roots_.at(kube::group_part(api_version).empty() ? 0 : 1);
    if (!root.answered || root.versions.contains(std::string(api_version))) {
      served[api_version] = &base::items(entry, {"resources"});
    }
  }
  for (const auto& root : roots_) {
    for (const auto& [api_version, resources] : root.versions) {
      if (resources) served[api_version] = &*resources;
    }
  }
  base::Array list;
  for (const auto& [api_version, resources] : served) {
    base::Object entry{{"groupVersion", api_version}};
    if (!resources->empty()) entry["resources"] = *resources;
    list.emplace_back(std::move(entry));
  }
  return list;
}

bool ApiList::complete() const {
  return std::ranges::all_of(roots_, [](const Root& root) {
    return root.answered &&
           std::ranges::all_of(root.versions, [](const auto& each) { return each.second.has_value(); });
  });
}

}  // namespace status
