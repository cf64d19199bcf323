#include <gmock/gmock.h>

#include "base/error.hpp"
#include "kube/selector.hpp"

namespace kube {
namespace {

TEST(SelectorSyntax, IsKubectls) {
  const base::Object labels{{"ring", "0"}, {"example.com/region", "north"}, {"canary", ""}};
  for (const char* text :
       {"ring=0", "ring==0", " ring = 0 ", "ring!=1", "tier!=test", "ring in (0,1)", "ring in(1, 0)", "ring notin (1)",
        "canary", "canary=", "!retired", "ring in (0,1),example.com/region=north,!x"})
    EXPECT_TRUE(parse_selector(text).matches(labels)) << text;
  for (const char* text :
       {"ring=1", "ring=", "ring!=0", "ring in (1,2)", "ring notin (0,1)", "!canary", "retired", "ring=0,retired"})
    EXPECT_FALSE(parse_selector(text).matches(labels)) << text;
}

TEST(SelectorSyntax, WhatIsEmptyOrMalformedSelectsNothing) {
  for (const char* text : {"", " ", ",", "ring=0,", "=0", "!", "ring 0", "ring=0=1", "ring=a b", "ring in ()",
                           "ring in (0", "ring in 0", "ring IN (0)", "ring>0", "!ring=0", "ring in (0))", "ring:0"})
    EXPECT_THROW(parse_selector(text), base::Error) << text;
}

}  // namespace
}  // namespace kube
