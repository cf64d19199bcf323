#include "source/hub_source.hpp"

#include <gmock/gmock.h>

#include "tests/support/yaml.hpp"

namespace source {
namespace {

using base::Json;
using support::yaml;

std::optional<Json> written(std::string_view metadata, bool present) {
  return with_finalizer(yaml("{metadata: {uid: a, generation: 2}, spec: {workload: stored}}"),
                        yaml(fmt::format("metadata: {{managedFields: [{{}}], {}}}", metadata)), present);
}

TEST(Finalizer, TheManifestsTravelOnlyIfTheWorkOutlivesTheWrite) {
  const std::string deleted = "uid: a, generation: 2, deletionTimestamp: now, labels: {a: b}, ";
  EXPECT_EQ(written(deleted + "finalizers: [karmada.io/execution-controller]", false),
            yaml(fmt::format(
                "{{apiVersion: work.karmada.io/v1alpha1, kind: Work, spec: {{}}, metadata: {{{}finalizers: []}}}}",
                deleted)));
  const Json shared = written(deleted + "finalizers: [karmada.io/execution-controller, theirs]", false).value();
  EXPECT_EQ(base::text(shared, {"spec", "workload"}), "stored");
  EXPECT_EQ(base::at(shared, {"metadata", "finalizers"}), yaml("[theirs]"));
  EXPECT_EQ(base::text(written("uid: a, generation: 2", true).value(), {"spec", "workload"}), "stored");
}

TEST(Finalizer, AStoredSpecIsNeverWrittenOverAnother) {
  for (const char* metadata :
       {"uid: a, generation: 3", "uid: b, generation: 2", "uid: a, generation: 2, deletionTimestamp: now"})
    EXPECT_EQ(written(metadata, true), std::nullopt) << metadata;
}

}  // namespace
}  // namespace source
