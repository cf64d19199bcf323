#include "cluster/pause_lease.hpp"

#include <gmock/gmock.h>

#include "kube/object.hpp"

namespace cluster {
namespace {

std::vector<Pause> pauses_at_noon(std::string_view list) {
  base::Json lease;
  kube::set_annotation(lease, "worksync.io/pauses", list);
  return pauses_in(lease, base::parse_timestamp("2027-01-01T12:00:00Z").value());
}

TEST(PauseLease, HasThePausesThatHaveNotEnded) {
  const auto pauses = pauses_at_noon(R"([{"work": "over", "until": "2027-01-01T12:00:00Z"},
      {"work": "timed", "until": "2027-01-01T12:00:01Z"}, {"work": "open", "until": ""}])");
  EXPECT_THAT(pauses,
              testing::ElementsAre(testing::Field(&Pause::work, "timed"), testing::Field(&Pause::work, "open")));
  EXPECT_FALSE(pauses.at(0).covers("other"));
}

TEST(PauseLease, AListThatCannotBeReadPausesEverything) {
  for (const char* list : {"[{", "yes", R"({"work": "a"})", "[] []"})
    EXPECT_TRUE(pauses_at_noon(list).at(0).covers("any")) << list;
}

}  // namespace
}  // namespace cluster
