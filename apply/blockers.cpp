#include "apply/blockers.hpp"

#include "apply/object_client.hpp"
#include "apply/refusal.hpp"
#include "apply/secrets.hpp"
#include "work/keys.hpp"

namespace apply {
namespace {

using base::Json;
using base::Task;

// Empty if it may go first.
Task<std::string> why_not_first(const Member& member, const Manifest& manifest, const Json& blocker) {
  if (std::string never = why_never_recreated(blocker); !never.empty()) co_return never;
  if (Controls::of(blocker).keep) co_return fmt::format("{} keeps it there", work::kKeep);
  if (!manifest.controls.recreate)
    co_return fmt::format(R"(to prune it first, annotate the manifest with {}: "true")", work::kRecreate);
  const std::string api_version(kube::api_version_of(manifest.object));
  const auto resource = co_await member.discovery.resolve(api_version, manifest.key.kind);
  if (!resource) co_return "its successor's kind is not served";
  const ObjectClient client(member, *resource, manifest);
  try {
    co_await client.require_valid();
  } catch (const base::Error& error) {
    co_return redacted(fmt::format("it stays, since its successor is refused anyway: {}", error.what()),
                       manifest.object);
  }
  co_return "";
}

}  // namespace

Task<std::optional<Blocker>> find_blocker(const Member& member, const Manifest& manifest, std::string refusal,
                                          std::vector<kube::ObjectKey> dropped, const work::Owner& owner) {
  if (!is_contention(refusal)) co_return std::nullopt;
  for (auto& key : dropped) {
    if (key.kind != manifest.key.kind && refusal.find(key.name) == std::string::npos) continue;
    const auto resource = co_await member.discovery.resolve_in_group(key.group, key.kind);
    if (!resource) continue;
    if (key.ns.empty()) key.ns = "default";
    const Json live = co_await member.read(*resource, key);
    if (!carries_id(live, owner) || !is_blocked_by(manifest, live, refusal)) continue;

    const std::string why_not = co_await why_not_first(member, manifest, live);
    const auto found = kube::ObjectKey::of(live);
    co_return Blocker{.key = found,
                      .prune_first = why_not.empty(),
                      .explanation = fmt::format("{}, which this Work no longer lists, is in the way; {}",
                                                 found.describe(), why_not.empty() ? "it is pruned first" : why_not)};
  }
  co_return std::nullopt;
}

}  // namespace apply
