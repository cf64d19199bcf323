#include "work/annotations.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "tests/support/yaml.hpp"

namespace work {
namespace {

base::Json with_metadata(std::string_view metadata) { return support::yaml(fmt::format("metadata: {{{}}}", metadata)); }

TEST(KnownKeys, AMistypedKeyIsRefusedNamingTheNearest) {
  const std::pair<const char*, const char*> cases[] = {
      {"annotations: {worksync.io/Keep: 'true'}", "the nearest is worksync.io/keep"},
      {"annotations: {WorkSync.io/keep: 'true'}", "the nearest is worksync.io/keep"},
      {"annotations: {worksync.io/dependsOn: Job/a}", "the nearest is worksync.io/depends-on"},
      {"labels: {worksync.io/keep: 'true'}", "the nearest is the annotation worksync.io/keep"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { require_known_keys(with_metadata(each.first)); },
                testing::ThrowsMessage<base::Error>(testing::EndsWith(each.second)));
  }
  EXPECT_NO_THROW(require_known_keys(with_metadata("annotations: {worksync.io/keep: x, example.com/worksync.io: y}")));
}

TEST(OtherTools, TheirAnnotationsForKeepingCount) {
  const std::pair<const char*, bool> cases[] = {
      {"annotations: {helm.sh/resource-policy: ' Keep '}", true},
      {"annotations: {helm.sh/resource-policy: delete}", false},
      {"annotations: {kustomize.toolkit.fluxcd.io/prune: Disabled}", true},
      {"labels: {kustomize.toolkit.fluxcd.io/prune: disabled}", true},
      {"annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}", false},
      {"annotations: {argocd.argoproj.io/sync-options: 'Replace=true, Delete=false'}", true},
      {"annotations: {argocd.argoproj.io/sync-options: Prune=confirm}", true},
      {"annotations: {argocd.argoproj.io/sync-options: 'PruneLast=true,Validate=false'}", false},
      {"annotations: {kapp.k14s.io/delete-strategy: orphan}", true},
      {"annotations: {kapp.k14s.io/delete-strategy: ''}", false}};
  for (const auto& [metadata, kept] : cases)
    EXPECT_EQ(is_kept_by_other_tools(with_metadata(metadata)), kept) << metadata;
}

}  // namespace
}  // namespace work
