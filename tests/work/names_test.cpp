#include "work/names.hpp"

#include <gmock/gmock.h>

#include "kube/object.hpp"

namespace work {

TEST(WorkName, FollowsKarmadasRule) {
  EXPECT_EQ(name_for(kube::new_object("apps/v1", "Deployment", "default", "nginx")), "nginx-687f7fb96f");
  EXPECT_EQ(name_for(kube::new_object("rbac.authorization.k8s.io/v1", "ClusterRole", "", "karmada-impersonator")),
            "karmada-impersonator-7cbb6bd5c9");
}

TEST(WorkName, IsValidForANameWithColonsAndCapitals) {
  EXPECT_THAT(name_for(kube::new_object("v1", "ClusterRole", "", "team:Viewer")), testing::StartsWith("team.viewer-"));
}

}  // namespace work
