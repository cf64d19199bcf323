#include "plan/assembly.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "apply/contents.hpp"
#include "base/text.hpp"
#include "work/keys.hpp"

namespace plan {
namespace {

// Each phase has room for a wave for every hook.
constexpr int kNamespacesAndCrds = -2'000'000;
constexpr int kPreHooks = -1'000'000;
constexpr int kPostHooks = 1;

std::optional<int> phase_at(std::string_view occasion, const std::vector<std::string>& listed) {
  const auto lists = [&](std::string_view when) {
    return std::ranges::count(listed, fmt::format("{}-{}", when, occasion)) > 0;
  };
  if (lists("pre")) return kPreHooks;
  return lists("post") ? std::optional(kPostHooks) : std::nullopt;
}

release::Hook hook_of(const base::Json& manifest) {
  const auto occasions =
      base::split(absl::AsciiStrToLower(std::string(kube::annotation(manifest, "helm.sh/hook"))), ',');
  return {phase_at("install", occasions), phase_at("upgrade", occasions),
          apply::runs_to_completion(kube::ObjectKey::of(manifest))};
}

}  // namespace

bool is_hook(const base::Json& manifest) {
  const release::Hook hook = hook_of(manifest);
  return hook.wave_at_install || hook.wave_at_upgrade;
}

Assembly::Assembly(const release::List& list)
    : release_{.members = list.members,
               .trial = list.trial,
               .name = list.name,
               .id = list.id(),
               .sequence = list.sequence} {}

void Assembly::add(std::size_t index, const Revision& revision) {
  release::Member& member = release_.members.at(index);
  const release::Release alone = revision.as_release(member.digest);
  member.gated = alone.members.front().gated;
  release_.trial = std::max(release_.trial, alone.trial);
  release_.urgent |= alone.urgent;
  const auto& manifests = revision.manifests;
  if (!manifests.empty() && std::ranges::all_of(manifests, apply::is_container, &apply::Manifest::key))
    member.wave = kNamespacesAndCrds;
  if (manifests.size() != 1 || member.wave == kNamespacesAndCrds) return;

  const apply::Manifest& manifest = manifests.front();
  if (!is_hook(manifest.object)) return;
  const release::Hook hook = hook_of(manifest.object);
  member.hook = hook;
  // As in Helm, a weight that is no number is 0.
  int weight = 0;
  if (!absl::SimpleAtoi(std::string(kube::annotation(manifest.object, "helm.sh/hook-weight")), &weight)) weight = 0;
  hooks_.push_back({weight, hook.completes, manifest.key.name, index});
}

release::Release Assembly::finish() && {
  // Hooks of one weight go together, but for Jobs and Pods: those go last, one at a time, by name.
  std::ranges::sort(hooks_);
  int turn = 0;
  for (std::size_t place = 0; place < hooks_.size(); ++place) {
    const HookOrder& each = hooks_[place];
    if (place > 0 && (each.completes || each.weight != hooks_[place - 1].weight)) ++turn;
    release::Hook& hook = *release_.members[each.index].hook;
    for (auto* wave : {&hook.wave_at_install, &hook.wave_at_upgrade}) {
      if (*wave) **wave += turn;
    }
  }
  return std::move(release_);
}

void mark_run(apply::Manifest& hook, std::uint64_t run) {
  if (!hook.problem.empty()) return;
  hook.is_hook_run = true;
  hook.run = (hook.run + run) | 1;
  kube::set_annotation(hook.object, work::kRun, fmt::format("{:016x}", run));
  work::record_managed_keys(hook.object);
}

}  // namespace plan
