#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

class Containers : public Site {
 protected:
  Json inside(std::string_view name) {
    return merged(config_map(name), setting({"metadata", "namespace"}, ns + "-own"));
  }
  bool namespace_stands() { return member().has(namespace_) && !kube::is_terminating(member().get(namespace_)); }

  const Json namespace_ = namespace_object(ns + "-own");
};

TEST_F(Containers, ANamespaceThatHoldsAnotherWorksObjectIsLeftAsAnOrphan) {
  start_agent();
  const Json outer = deliver("outer", {namespace_});
  deliver("inner", {inside("settings")});
  withdraw(outer);
  EXPECT_TRUE(namespace_stands());
  EXPECT_THAT(run_command({"status"}).output, testing::HasSubstr("ORPHAN"));
}

TEST_F(Containers, ANamespaceIsReleasedForAKeptObjectWhicheverGoesFirst) {
  Agent& agent = start_agent();
  const Json outer = deliver("outer", {namespace_});
  withdraw(deliver("inner", {annotated(inside("released"), work::kKeep, "true")}));
  agent.stop();
  start_agent();
  withdraw(outer);
  EXPECT_TRUE(namespace_stands());

  const Json again = deliver("again", {overwriting(namespace_)});
  deliver("staying", {annotated(inside("staying"), work::kKeep, "true")});
  withdraw(again);
  EXPECT_TRUE(namespace_stands());
}

TEST_F(Containers, ANamespaceIsNotPrunedFromUnderAnObjectThatIsStillListed) {
  start_agent();
  const Json work = deliver("all", {namespace_, inside("settings")});
  revise(work, {inside("settings")});
  await_applied(work);
  EXPECT_TRUE(namespace_stands());
  EXPECT_EQ(kube::label(member().get(namespace_), work::kPermanentId), "");
}

TEST_F(Containers, ANamespaceOutlivesItsWorkForAnObjectThatWasOnlyRead) {
  start_agent();
  const Json work = deliver("all", {namespace_});
  member().create(inside("theirs"));
  revise(work, {namespace_, annotated(inside("theirs"), work::kUpdateStrategy, "ReadOnly")});
  withdraw(await_applied(work));
  EXPECT_TRUE(namespace_stands());
}

}  // namespace
}  // namespace e2e
