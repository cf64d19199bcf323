#include "inspect/selection.hpp"

#include <gmock/gmock.h>

namespace inspect {
namespace {

TEST(Selection, AnObjectIsNamedAsForKubectl) {
  const kube::ObjectKey web{"apps", "Deployment", "shop", "web"};
  for (const char* word : {"web", "deployment/web", "Deployment/web", "deploy/web", "deployments.apps/web", "shop/web",
                           "deployment/shop/web"})
    EXPECT_TRUE(names_object(word, web)) << word;
  for (const char* word : {"", "we", "svc/web", "deployment.batch/web", "deployment/yard/web", "deployment", "/"})
    EXPECT_FALSE(names_object(word, web)) << word;
  EXPECT_TRUE(names_object("networkpolicies/default/a", {"networking.k8s.io", "NetworkPolicy", "", "a"}));
}

}  // namespace
}  // namespace inspect
