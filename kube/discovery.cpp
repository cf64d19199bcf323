#include "kube/discovery.hpp"

#include <algorithm>

#include "kube/error.hpp"
#include "kube/object.hpp"
#include "kube/text.hpp"

namespace kube {
namespace {

// A thousand Works that wait for one missing kind share one question.
constexpr std::chrono::seconds kTrustAMissFor{1};

}  // namespace

std::vector<Resource> resources_in(const Json& list) {
  std::vector<Resource> found;
  for (const auto& each : items(list, {"resources"})) {
    const auto plural = text(each, {"name"});
    if (plural.empty() || plural.find('/') != std::string_view::npos) continue;
    found.push_back({.api_version = std::string(text(list, {"groupVersion"})),
                     .kind = std::string(text(each, {"kind"})),
                     .plural = std::string(plural),
                     .namespaced = flag(each, {"namespaced"}),
                     .readable = std::ranges::count(items(each, {"verbs"}), Json("get")) > 0,
                     .watchable = std::ranges::count(items(each, {"verbs"}), Json("watch")) > 0});
  }
  return found;
}

Task<std::optional<Resource>> Discovery::resolve(std::string api_version, std::string kind) {
  // Throws for a version that cannot be part of a path.
  api_path(api_version, {});
  Served& served = versions_[api_version];
  for (bool asked = false;; asked = true) {
    const auto found = std::ranges::find(served.resources, kind, &Resource::kind);
    if (found != served.resources.end()) co_return *found;
    if (asked || (served.asked_at && Clock::now() - *served.asked_at < kTrustAMissFor)) break;
    co_await (served.asking ? served.answered.wait() : ask(api_version, served));
  }
  if (!served.failure.empty()) fail("cannot tell which kinds {} has: {}", api_version, served.failure);
  co_return std::nullopt;
}

Task<> Discovery::ask(const std::string& api_version, Served& served) {
  served.asking = true;
  const Reply reply = co_await client_.get(api_path(api_version, {}));
  served.failure.clear();
  try {
    const Json list = reply.not_found() ? Json() : reply.json();
    if (!reply.not_found() && text(list, {"groupVersion"}) != api_version) fail("the reply is not a list of resources");
    served.resources = resources_in(list);
  } catch (const Error& error) {
    served.failure = error.what();
  }
  if (!reply.unanswered()) served.asked_at = Clock::now();
  served.asking = false;
  served.answered.notify_all();
}

Task<std::optional<Resource>> Discovery::resolve_in_group(std::string group, std::string kind) {
  if (group.empty()) co_return co_await resolve("v1", kind);
  for (const auto& [api_version, served] : versions_) {
    const auto known = std::ranges::find(served.resources, kind, &Resource::kind);
    if (group_part(api_version) == group && known != served.resources.end()) co_return *known;
  }
  const Reply reply = co_await client_.get("/apis/" + url_escape(group));
  if (reply.not_found()) co_return std::nullopt;
  const Json described = reply.json();
  // The server lists them in order of preference.
  for (const auto& version : items(described, {"versions"})) {
    auto found = co_await resolve(std::string(text(version, {"groupVersion"})), kind);
    if (found) co_return found;
  }
  co_return std::nullopt;
}

void Discovery::forget(std::string_view group) {
  for (auto& [api_version, served] : versions_) {
    if (group_part(api_version) != group) continue;
    served.resources.clear();
    served.asked_at.reset();
  }
}

}  // namespace kube
