#include "release/list.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "kube/object.hpp"

namespace release {
namespace {

using namespace std::chrono_literals;

TEST(List, IsReadAsItWasWrittenAndKnownByItsNameAndMembers) {
  List list{"east", "shop", "v1", 7, 5min, {{"a", Digest::of("a")}, {"b", Digest::of("b")}}, {"b"}};
  EXPECT_EQ(to_text(list_from(to_text(list))), to_text(list));
  const Digest id = list.id();
  list.sequence = 8;
  EXPECT_EQ(list.id(), id);
  list.name = "v2";
  EXPECT_NE(list.id(), id);
}

TEST(List, WithoutMembersIsRefusedRatherThanTakenForEmpty) {
  for (const char* members : {"", R"(, "members": [])", R"(, "members": null)", R"(, "members": {"a": "short"})"})
    EXPECT_THROW(list_from(fmt::format(R"({{"site": "e", "set": "s", "name": "n"{}}})", members)), base::Error)
        << members;
}

TEST(List, HasOneWorkForEachSetWhateverItsSpelling) {
  EXPECT_NE(list_work_name("Shop_1"), list_work_name("shop1"));
  EXPECT_THAT(list_work_name("Shop_1.a"), testing::MatchesRegex("[a-z0-9-]+"));
  base::Json work = list_work("east", "shop", {});
  EXPECT_EQ(set_listed_by(work), "shop");
  base::ensure(work, {"metadata", "name"}) = "copy";
  EXPECT_EQ(set_listed_by(work), "");
}

}  // namespace
}  // namespace release
