#include "plan/revision.hpp"

#include <gmock/gmock.h>

namespace plan {
namespace {

using testing::ElementsAre;

// Each word is a ConfigMap's name and its value.
std::vector<apply::Manifest> revision_with(std::initializer_list<std::string_view> words) {
  base::Json work;
  base::Array& manifests = base::ensure(work, {"manifests"}).emplace_array();
  for (const auto word : words) {
    base::Json& made = manifests.emplace_back(kube::new_object("v1", "ConfigMap", "shop", word.substr(0, 1)));
    base::ensure(made, {"data", "value"}) = word;
  }
  return apply::prepare(work, {.name = "work", .id = "id"}, nullptr);
}

std::vector<std::string> in_short(const std::vector<apply::Manifest>& manifests) {
  static constexpr std::array kAges{"newest", "earlier", "waiting"};
  std::vector<std::string> words;
  words.reserve(manifests.size());
  for (const auto& each : manifests) {
    words.push_back(fmt::format("{} {} {}", each.ordinal, base::text(each.object, {"data", "value"}),
                                kAges.at(static_cast<std::size_t>(each.age))));
  }
  return words;
}

TEST(RevisionInForce, KeepsWhatTheNewestDropsAndTakesItsNumbers) {
  const auto earlier = revision_with({"d1", "a1", "b1"});
  const auto newest = revision_with({"c2", "b1", "a2"});
  EXPECT_THAT(changed_manifests(earlier, newest), ElementsAre(0, 2));
  EXPECT_THAT(in_short(beside_newest(earlier, newest, false)),
              ElementsAre("0 c2 waiting", "1 b1 newest", "2 a1 earlier", "3 d1 earlier"));
  EXPECT_THAT(in_short(beside_newest(earlier, newest, true)),
              ElementsAre("0 d1 earlier", "1 a1 earlier", "2 b1 newest"));
}

}  // namespace
}  // namespace plan
