#include "kube/quantity.hpp"

#include <random>

#include <gmock/gmock.h>

#include "kube/pod_resources.hpp"

namespace kube {
namespace {

std::string canonical_quantity(std::string_view text) {
  const auto quantity = Quantity::parse(text);
  return quantity ? quantity->text() : "refused";
}

TEST(Quantity, PrintsAsAServerWouldStoreIt) {
  const std::vector<std::pair<std::string, std::string>> cases = {{"0", "0"},
                                                                  {"0Gi", "0"},
                                                                  {"0.5", "500m"},
                                                                  {".5", "500m"},
                                                                  {"5.", "5"},
                                                                  {"+1000", "1k"},
                                                                  {"1500m", "1500m"},
                                                                  {"2000m", "2"},
                                                                  {"1.5Gi", "1536Mi"},
                                                                  {"1024Mi", "1Gi"},
                                                                  {"0.5Ki", "512"},
                                                                  {"1.001Ki", "1025024m"},
                                                                  {"1.5Ki", "1536"},
                                                                  {"-1.5Gi", "-1536Mi"},
                                                                  {"12e6", "12e6"},
                                                                  {"1E4", "10e3"},
                                                                  {"1e-3", "1e-3"},
                                                                  {"1e+0", "1"},
                                                                  {"1E", "1E"},
                                                                  {"100u", "100u"},
                                                                  {"0.1n", "1n"},
                                                                  {"1e-2000000000", "1e-9"},
                                                                  {"0e2000000000", "0"},
                                                                  {"9Ei", "9223372036854775807"},
                                                                  {"1e2000000000", "9223372036854775807"}};
  for (const auto& [typed, stored] : cases) EXPECT_EQ(canonical_quantity(typed), stored) << typed;
}

TEST(Quantity, RefusesWhatIsNotOne) {
  for (const auto* text :
       {"", ".", "-", "Gi", "1 ", " 1", "1K", "1ki", "1Gb", "1e", "1e+", "1e+-1", "1.2.3", "1e1.5"}) {
    EXPECT_EQ(canonical_quantity(text), "refused") << text;
  }
}

TEST(Quantity, RoundsAwayFromZeroAndSaturates) {
  EXPECT_EQ(Quantity::parse("1001m").value().units(), 2);
  EXPECT_EQ(Quantity::parse("-1u").value().millis(), -1);
  EXPECT_EQ(Quantity::parse("7Ei").value().millis(), std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(Quantity::of(base::Json(0.25)), Quantity::from_millis(250));
}

TEST(Quantity, ASumTakesTheFormatOfItsFirstTerm) {
  Quantity sum;
  for (const auto* term : {"0", "1Ki", "1024"}) sum += Quantity::parse(term).value();
  EXPECT_EQ(sum.text(), "2Ki");
}

TEST(Quantity, ReadsBackWhatItPrints) {
  std::mt19937_64 random(7);
  for (int i = 0; i < 2000; ++i) {
    const auto units = static_cast<std::int64_t>(random() % 100'000) << (random() % 40);
    for (const auto& quantity : {Quantity::from_millis(units), Quantity::from_units(units, Quantity::Format::binary)}) {
      ASSERT_EQ(Quantity::parse(quantity.text()), quantity) << quantity.text();
    }
  }
}

std::string requests_of(std::string_view pod, Limits limits = Limits::ignored) {
  base::Object list;
  for (const auto& [resource, amount] : pod_requests(base::parse_json(pod), limits))
    list[resource] = quantity_of(resource, amount).text();
  return base::to_json(list);
}

TEST(PodRequests, AnInitContainerRunsBesideTheSidecarsBeforeIt) {
  EXPECT_EQ(requests_of(R"({"spec": {"overhead": {"cpu": "10m"}, "initContainers": [
      {"restartPolicy": "Always", "resources": {"requests": {"cpu": "1", "memory": "1Mi"}}},
      {"resources": {"requests": {"cpu": "4"}}},
      {"restartPolicy": "Always", "resources": {"requests": {"cpu": "2", "memory": "1Mi"}}}],
    "containers": [{"resources": {"requests": {"cpu": "500m", "memory": "2Mi"}}}]}})"),
            R"({"cpu":"5010m","memory":"4Mi"})");
}

TEST(PodRequests, ThePodsOwnRequestsReplaceItsContainers) {
  EXPECT_EQ(requests_of(R"({"spec": {"resources": {"requests": {"cpu": "3"}}, "containers": [{"resources":
      {"requests": {"cpu": "1", "example.com/gpu": 1, "storage": "1", "memory": "0"}}}]}})"),
            R"({"cpu":"3","example.com/gpu":"1"})");
}

TEST(PodRequests, LimitsStandInOnlyWhenAsked) {
  const auto* pod =
      R"({"spec": {"containers": [{"resources": {"requests": {"cpu": "1"}, "limits": {"cpu": "2", "memory": "1Gi"}}}]}})";
  EXPECT_EQ(requests_of(pod), R"({"cpu":"1"})");
  EXPECT_EQ(requests_of(pod, Limits::stand_in_for_requests), R"({"cpu":"1","memory":"1Gi"})");
}

TEST(PodRequests, AShrinkingContainerHoldsItsOldSize) {
  EXPECT_EQ(requests_of(R"({"spec": {"containers": [{"name": "a", "resources": {"requests": {"cpu": "1"}}}]},
      "status": {"containerStatuses": [{"name": "a", "resources": {"requests": {"cpu": "2"}}}]}})"),
            R"({"cpu":"2"})");
}

}  // namespace
}  // namespace kube
