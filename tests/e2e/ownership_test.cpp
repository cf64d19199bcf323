#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"
#include "work/stamp.hpp"

namespace e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Each test is a row of a table in docs/explanation/ownership.md, on the ConfigMaps "a" (abort) and "b" (overwrite).
class Ownership : public Site {
 protected:
  void SetUp() override { first_agent = &start_agent(); }

  Agent* first_agent = nullptr;

  void create_marked(const work::Owner& owner) {
    for (const char* name : {"a", "b"}) {
      Json object = config_map(name, "theirs");
      work::stamp(object, owner);
      member().create(object);
    }
  }

  // Sends a Work for the object, and checks that it takes it over in place.
  void expect_taken(const Json& manifest) {
    const Json before = member().get(manifest);
    const Json work = deliver(fmt::format("claim-{}", kube::name_of(manifest)), {manifest});
    const Json after = member().get(manifest);
    EXPECT_EQ(kube::uid_of(after), kube::uid_of(before));
    EXPECT_EQ(base::text(after, {"data", "value"}), "wanted");
    EXPECT_EQ(kube::label(after, work::kPermanentId), kube::label(work, work::kPermanentId));
  }

  // Sends a Work for the object and withdraws it, checks that neither touched it, and gives the refusal.
  std::string refusal_of(const Json& manifest) {
    const Json before = member().get(manifest);
    const Json work = put_work(fmt::format("claim-{}", kube::name_of(manifest)), {manifest});
    std::string message = await_refusal(work);
    withdraw(work);
    EXPECT_EQ(member().get(manifest), before);
    return message;
  }
};

TEST_F(Ownership, AnUnmanagedObjectIsTakenOnlyByOverwrite) {
  for (const char* name : {"a", "b"}) member().create(config_map(name, "theirs"));
  EXPECT_THAT(refusal_of(config_map("a")), AllOf(HasSubstr("already exists"), HasSubstr("overwrite")));
  expect_taken(overwriting(config_map("b")));
}

TEST_F(Ownership, AnotherExecutionSpacesObjectIsTakenOnlyByOverwrite) {
  create_marked({.name = "theirs", .ns = "karmada-es-elsewhere", .id = "their-id"});
  EXPECT_THAT(refusal_of(config_map("a")), AllOf(HasSubstr("already exists"), HasSubstr("karmada-es-elsewhere")));
  expect_taken(overwriting(config_map("b")));
}

TEST_F(Ownership, TheObjectOfAWorkThatIsGoneIsAdopted) {
  create_marked({.name = "gone", .ns = work_namespace, .id = "old-id"});
  expect_taken(config_map("a"));
  expect_taken(overwriting(config_map("b")));
}

TEST_F(Ownership, AManagedObjectThatNamesNoSpaceIsAdopted) {
  member().create(merged(config_map("a", "theirs"), setting({"metadata", "labels", work::kManaged}, "true")));
  expect_taken(config_map("a"));
}

TEST_F(Ownership, AHolderThatSaysAbortYieldsOnlyToOverwriteAndIsToldSo) {
  const Json holder = deliver("holder", {config_map("a", "theirs"), config_map("b", "theirs")});
  EXPECT_THAT(refusal_of(config_map("a")), HasSubstr("holder"));
  expect_taken(overwriting(config_map("b")));
  EXPECT_THAT(await_refusal(holder), HasSubstr("claim-b"));

  withdraw(holder);
  EXPECT_FALSE(member().has(config_map("a")));
  EXPECT_EQ(live_value("b"), "wanted");
}

TEST_F(Ownership, AHolderThatSaysOverwriteYieldsToNobody) {
  deliver("holder", {overwriting(config_map("a", "theirs")), overwriting(config_map("b", "theirs"))});
  EXPECT_THAT(refusal_of(config_map("a")), HasSubstr("holder"));
  EXPECT_THAT(refusal_of(overwriting(config_map("b"))), HasSubstr("holder"));
}

TEST_F(Ownership, TwoWorksSwapTheirObjectsWithoutDeletingThem) {
  const Json left = deliver("left", {config_map("a", "left")});
  const Json right = deliver("right", {config_map("b", "right")});
  const Json first = member().get(config_map("a"));
  const Json second = member().get(config_map("b"));

  await_refusal(revise(left, {config_map("b", "left")}));
  await_applied(revise(right, {config_map("a", "right")}));
  await_applied(left);
  EXPECT_EQ(live_value("a"), "right");
  EXPECT_EQ(live_value("b"), "left");
  EXPECT_EQ(kube::uid_of(member().get(first)), kube::uid_of(first));
  EXPECT_EQ(kube::uid_of(member().get(second)), kube::uid_of(second));
}

TEST_F(Ownership, ARefusedWorkDoesNotGetAnObjectThatWasDeletedWhileTheAgentWasDown) {
  const Json holder = deliver("holder", {config_map("settings", "the holder's")});
  await_refusal(put_work("refused", {config_map("settings", "the other's")}));
  first_agent->stop();
  member().remove(config_map("settings"));
  // Otherwise the holder would most often win the race anyway.
  hub().patch(holder, setting({"spec", "suspendDispatching"}, true));
  start_agent();
  stays("the other Work does not make it", [&] { return live_value("settings").empty(); });
  hub().patch(holder, setting({"spec", "suspendDispatching"}, false));
  eventually("it is back", [&] { return !live_value("settings").empty(); });
  EXPECT_EQ(live_value("settings"), "the holder's");
}

}  // namespace
}  // namespace e2e
