#include "agent/interpreters.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace agent {
namespace {

TEST(LocalCustomizations, OnlyAnEmptyListMeansNone) {
  EXPECT_THROW(customizations_in({.files = {{"rules.yaml", ""}}}), base::Error);
  EXPECT_EQ(customizations_in({.files = {{"rules.yaml", "{kind: List, items: []}"}}}), base::Object());
}

}  // namespace
}  // namespace agent
