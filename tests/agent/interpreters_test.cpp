#include "agent/interpreters.hpp"

#include <gtest/gtest.h>

#include "kube/error.hpp"

namespace agent {
namespace {

TEST(LocalCustomizations, OnlyAnEmptyListMeansNone) {
  EXPECT_THROW(customizations_in({.files = {{"rules.yaml", ""}}}), kube::Error);
  EXPECT_EQ(customizations_in({.files = {{"rules.yaml", "{kind: List, items: []}"}}}), kube::Object());
}

}  // namespace
}  // namespace agent
