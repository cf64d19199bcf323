#include "kube/scope.hpp"

#include <gmock/gmock.h>

namespace kube {
namespace {

TEST(Scope, HasOnlyWhatItsListsName) {
  using Names = std::vector<std::string>;
  const Scope all;
  const Scope shop{.namespaces = Names{"shop", "team-*"}};
  const Scope kinds{.cluster_kinds = Names{"*.storage.k8s.io"}};
  const Scope both{.namespaces = Names{"shop"}, .cluster_kinds = Names{"Namespace"}};
  const std::vector<std::tuple<const Scope*, ObjectKey, bool>> rows{
      {&all, {"", "Node", "", "a"}, true},
      {&shop, {"", "Secret", "shop", "a"}, true},
      {&shop, {"", "Secret", "team-a", "a"}, true},
      {&shop, {"", "Secret", "shops", "a"}, false},
      {&shop, {"", "Secret", "my-team-a", "a"}, false},
      {&shop, {"", "Secret", std::string("shop\0x", 6), "a"}, false},
      {&shop, {"", "Namespace", "", "shop"}, false},
      {&kinds, {"storage.k8s.io", "StorageClass", "", "a"}, true},
      {&kinds, {"storage.k8s.io", "CSIStorageCapacity", "shop", "a"}, false},
      {&both, {"", "Namespace", "", "shop"}, true},
      {&both, {"", "Namespace", "", "tills"}, false},
      {&both, {"example.com", "Namespace", "", "shop"}, false}};
  for (const auto& [scope, key, inside] : rows) EXPECT_EQ(scope->why_outside(key).empty(), inside) << key.describe();
  EXPECT_TRUE(all.has_every_namespace());
  EXPECT_TRUE(Scope{.namespaces = Names{"*"}}.has_every_namespace());
  EXPECT_FALSE(shop.has_every_namespace());
}

}  // namespace
}  // namespace kube
