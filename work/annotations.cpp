#include "work/annotations.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>

#include "base/error.hpp"
#include "base/nearest.hpp"
#include "base/text.hpp"
#include "kube/object.hpp"
#include "work/keys.hpp"

namespace work {
namespace {

constexpr std::string_view kOurPrefix = "worksync.io/";
constexpr std::array kTypedByUsers{kIgnoreFields,  kUpdateStrategy,  kKeep,  kRecreate, kUrgent, kDependsOn,
                                   kRollbackAfter, kConfirmDeletion, kPaused};
constexpr std::array kWrittenByUs{kLastStated, kOrphanedFrom, kRun};

std::string nearest_key(std::string_view key) {
  return base::nearest(key, std::vector<std::string>(kTypedByUsers.begin(), kTypedByUsers.end()));
}

bool lists_any(std::string_view value, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(base::split(value, ','), [&](const std::string& listed) {
    return std::ranges::any_of(words, [&](std::string_view word) { return boost::iequals(listed, word); });
  });
}

}  // namespace

void require_known_keys(const base::Json& manifest) {
  for (const auto& label : base::fields(manifest, {"metadata", "labels"})) {
    if (!boost::istarts_with(label.key(), kOurPrefix)) continue;
    base::fail("label {} is unknown; the nearest is the annotation {}", base::shortened(label.key(), 100),
               nearest_key(label.key()));
  }
  for (const auto& annotation : base::fields(manifest, {"metadata", "annotations"})) {
    const std::string_view key = annotation.key();
    if (!boost::istarts_with(key, kOurPrefix) || std::ranges::count(kTypedByUsers, key) > 0 ||
        std::ranges::count(kWrittenByUs, key) > 0)
      continue;
    base::fail("annotation {} is unknown; the nearest is {}", base::shortened(key, 100), nearest_key(key));
  }
}

bool is_kept_by_other_tools(const base::Json& object) {
  constexpr std::string_view kFluxPrune = "kustomize.toolkit.fluxcd.io/prune";
  return lists_any(kube::annotation(object, "helm.sh/resource-policy"), {"keep"}) ||
         lists_any(kube::annotation(object, kFluxPrune), {"disabled"}) ||
         lists_any(kube::label(object, kFluxPrune), {"disabled"}) ||
         lists_any(kube::annotation(object, "argocd.argoproj.io/sync-options"),
                   {"Prune=false", "Delete=false", "Prune=confirm", "Delete=confirm"}) ||
         lists_any(kube::annotation(object, "kapp.k14s.io/delete-strategy"), {"orphan"});
}

}  // namespace work
