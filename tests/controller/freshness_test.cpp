#include "controller/freshness.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/yaml.hpp"

namespace controller {
namespace {

SeenMetadata sighting(int version, int generation, std::string_view more = "", std::string_view status_time = "noon") {
  return SeenMetadata::of(support::yaml(
      fmt::format("metadata: {{resourceVersion: '{}', generation: {}, managedFields: [{{manager: hub, time: '{}'}}, "
                  "{{subresource: status, time: {}}}], {}}}",
                  version, generation, version, status_time, more)));
}

TEST(Freshness, ACopyIsGoodOnlyWhileTheMetadataExplainsEveryChange) {
  const struct {
    const char* name;
    SeenMetadata now;
    bool began_deletion;
    bool good;
  } cases[] = {
      {"the same", sighting(7, 2), false, true},
      {"a label", sighting(8, 2, "labels: {a: b}"), false, true},
      {"a finalizer", sighting(8, 2, "finalizers: [a]"), false, true},
      {"a deletion", sighting(8, 3, "deletionTimestamp: now"), true, true},
      {"a spec and a deletion", sighting(9, 4, "deletionTimestamp: now"), true, false},
      {"a spec", sighting(8, 3), false, false},
      {"a status", sighting(8, 2, "", "later"), false, false},
      {"a status within the same second", sighting(8, 2), false, false},
      {"a status and a label", sighting(9, 2, "labels: {a: b}", "later"), false, false},
      {"an earlier version", sighting(6, 2, "labels: {a: b}"), false, false},
      {"the same version of another history", sighting(7, 2, "", "later"), false, false},
  };
  for (const auto& each : cases)
    EXPECT_EQ(is_copy_good(sighting(7, 2), each.now, each.began_deletion, false), each.good) << each.name;
}

TEST(Freshness, WithoutProofOnlyTheSameVersionIsGood) {
  EXPECT_TRUE(is_copy_good(sighting(7, 2), sighting(7, 2), false, true));
  EXPECT_FALSE(is_copy_good(sighting(7, 2), sighting(8, 2, "labels: {a: b}"), false, true));
  const auto untracked = [](std::string_view text) { return SeenMetadata::of(support::yaml(text)); };
  EXPECT_FALSE(is_copy_good(untracked("metadata: {resourceVersion: '7'}"),
                            untracked("metadata: {resourceVersion: '8', labels: {a: b}}"), false, false));
  EXPECT_FALSE(is_copy_good({}, sighting(7, 2), false, false));
}

}  // namespace
}  // namespace controller
