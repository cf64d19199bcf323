#include "kube/discovery.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/object.hpp"

namespace kube {
namespace {

using base::Json;
using base::Task;

// A thousand Works that wait for one missing kind share one question.
constexpr std::chrono::seconds kTrustAMissFor{1};
constexpr unsigned kTriesOfDiscovery = 3;
constexpr std::chrono::seconds kPatienceWithDiscovery{2};

}  // namespace

std::vector<std::string> versions_in(const Json& index) {
  std::vector<std::string> versions;
  for (const auto& core : base::items(index, {"versions"})) versions.emplace_back(base::text(core));
  for (const auto& group : base::items(index, {"groups"})) {
    for (const auto& each : base::items(group, {"versions"})) versions.emplace_back(base::text(each, {"groupVersion"}));
  }
  return versions;
}

std::vector<Resource> resources_in(const Json& list) {
  std::vector<Resource> found;
  for (const auto& each : base::items(list, {"resources"})) {
    const auto plural = base::text(each, {"name"});
    if (plural.empty() || plural.find('/') != std::string_view::npos) continue;
    const auto allows = [&each](std::string_view verb) { return base::lists(each, {"verbs"}, verb); };
    found.push_back({.api_version = std::string(base::text(list, {"groupVersion"})),
                     .kind = std::string(base::text(each, {"kind"})),
                     .plural = std::string(plural),
                     .namespaced = base::flag(each, {"namespaced"}),
                     .readable = allows("get"),
                     .watchable = allows("watch"),
                     .writable = allows("create") || allows("update") || allows("patch"),
                     .deletable = allows("list") && allows("delete")});
  }
  for (const auto& each : base::items(list, {"resources"})) {
    std::string_view name = base::text(each, {"name"});
    const auto parent = std::ranges::find(found, base::take_until(name, '/'), &Resource::plural);
    if (name == "status" && parent != found.end()) parent->has_status = true;
  }
  // OpenShift serves Template both as `templates` and as `processedtemplates`, which only takes a POST.
  std::ranges::sort(found, {}, [](const Resource& each) {
    return std::tuple(!each.writable, !each.readable, std::string_view(each.plural));
  });
  return found;
}

Task<std::optional<Resource>> Discovery::resolve(std::string api_version, std::string kind) {
  // Throws for a version that cannot be part of a path.
  api_path(api_version, {});
  Served& served = versions_[api_version];
  for (bool asked = false;; asked = true) {
    const auto found = std::ranges::find(served.resources, kind, &Resource::kind);
    const bool just_asked = asked || (served.asked_at && base::Clock::now() - *served.asked_at < kTrustAMissFor);
    if (found != served.resources.end() && (!served.doubted || just_asked)) co_return *found;
    if (just_asked) break;
    co_await (served.asking ? served.answered.wait() : ask(api_version, served));
  }
  if (served.failure)
    throw base::Error(fmt::format("cannot tell which kinds {} has: {}", api_version, served.failure->what()),
                      *served.failure);
  co_return std::nullopt;
}

Task<> Discovery::ask(const std::string& api_version, Served& served) {
  served.asking = true;
  Reply reply;
  const auto began = base::Clock::now();
  for (unsigned tries = 1;; ++tries) {
    reply = co_await client_.get(api_path(api_version, {}));
    // One passing fault must not fail all that needs these kinds. An API that stays broken is not waited for again.
    const bool may_pass = (reply.unanswered() || reply.code >= 500) && client_.link_up() && !served.failure;
    if (!may_pass || tries == kTriesOfDiscovery || base::Clock::now() - began > kPatienceWithDiscovery) break;
    co_await base::sleep(base::Backoff{.first = std::chrono::milliseconds(200)}.delay(tries));
  }
  served.failure.reset();
  try {
    const bool absent = reply.not_found() && api_version != "v1";
    const Json list = absent ? Json() : reply.json();
    if (!absent && base::text(list, {"groupVersion"}) != api_version)
      base::fail("the reply is not a list of resources");
    served.resources = resources_in(list);
    served.absent = absent;
    served.doubted = false;
  } catch (const base::Error& error) {
    served.failure = error;
  }
  if (!reply.unanswered()) served.asked_at = base::Clock::now();
  served.asking = false;
  served.answered.notify_all();
}

Task<std::optional<Resource>> Discovery::resolve_in_group(std::string group, std::string kind) {
  if (group.empty()) co_return co_await resolve("v1", kind);
  for (const auto& [api_version, served] : versions_) {
    const auto known = std::ranges::find(served.resources, kind, &Resource::kind);
    if (group_part(api_version) == group && !served.doubted && known != served.resources.end()) co_return *known;
  }
  // From the index, since a 404 for the group could as well be a proxy's, and absence has consequences.
  const Reply reply = co_await client_.get("/apis");
  const Json index = reply.json();
  if (base::text(index, {"kind"}) != "APIGroupList") base::fail("the reply is not a list of API groups");
  for (const std::string& api_version : versions_in(index)) {
    if (group_part(api_version) != group) continue;
    auto found = co_await resolve(api_version, kind);
    if (found) co_return found;
    if (versions_[api_version].absent)
      base::fail("the server lists {}, but does not say which kinds it has", api_version);
  }
  co_return std::nullopt;
}

void Discovery::forget(std::string_view group) {
  for (auto& [api_version, served] : versions_) {
    if (group_part(api_version) != group) continue;
    served.doubted = true;
    served.asked_at.reset();
  }
}

}  // namespace kube
