#include "interpret/customization.hpp"

#include <gmock/gmock.h>
#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"

namespace interpret {
namespace {

constexpr std::string_view kCustomizationFile = R"(apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata: {name: gadget}
spec:
  target: {apiVersion: example.com/v1, kind: Gadget}
  customizations:
    replicaResource: {luaScript: "for the hub"}
    retention:
      luaScript: |
        function Retain(desired) return desired end
)";

std::string read_with(std::string_view from, std::string_view to) {
  base::Json specs;
  try {
    read_customizations(boost::replace_all_copy(std::string(kCustomizationFile), from, to), "a.yaml", specs);
    return base::to_json(specs);
  } catch (const base::Error& error) {
    return error.what();
  }
}

TEST(LocalCustomizations, KeepOnlyWhatAnAgentRuns) {
  EXPECT_EQ(base::parse_json(read_with("\n", "\r\n")), base::parse_json(R"({"gadget":{
      "target":{"apiVersion":"example.com/v1","kind":"Gadget"},
      "customizations":{"retention":{"luaScript":"function Retain(desired) return desired end\n"}}}})"));
}

TEST(LocalCustomizations, AMistakeIsNamedWithItsLine) {
  using testing::StartsWith;
  EXPECT_THAT(read_with("retention", "retain"), StartsWith("a.yaml:8: retain is not retention,"));
  EXPECT_THAT(read_with("luaScript: |", "script: |"), StartsWith("a.yaml:8: retention has no luaScript"));
  EXPECT_THAT(read_with("desired end", "= end"), StartsWith("a.yaml:9: in the retention script, line 1:"));
  EXPECT_THAT(read_with(", kind: Gadget", ""), StartsWith("a.yaml:5: spec.target.kind is missing"));
  EXPECT_THAT(read_with("Customization", "WebhookConfiguration"), StartsWith("a.yaml:2: expected a"));
  EXPECT_THAT(read_with(" end\n", " end\n---\n" + std::string(kCustomizationFile)),
              StartsWith("a.yaml:14: gadget is defined twice"));
}

}  // namespace
}  // namespace interpret
