#include "base/files.hpp"
#include "tests/e2e/harness/site.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

class EncryptedStore : public Site {
 protected:
  void use_key(const std::string& text) { settings.as_object()["stateKeyFile"] = scratch.write("key", text).string(); }

  [[nodiscard]] bool is_on_disk(std::string_view text) const {
    return std::ranges::any_of(std::filesystem::directory_iterator(scratch.path() / "state"),
                               [&](const auto& file) { return base::read_file(file).find(text) != std::string::npos; });
  }

  void expect_repair_without_the_hub() {
    hub_link.cut();
    member().remove(config_map("login"));
    Agent& agent = start_agent();
    eventually("the object is back", [&] { return live_value("login") == "hunter2"; });
    EXPECT_EQ(agent.metric("worksync_store_encrypted"), 1);
  }

  void deliver_and_stop() {
    Agent& agent = start_agent();
    deliver("login", {config_map("login", "hunter2")});
    agent.stop();
  }

  const std::string first_key_ = std::string(64, 'a') + "\n";
  const std::string second_key_ = std::string(64, 'b') + "\n";
};

TEST_F(EncryptedStore, APlainStoreIsConvertedAndCommandsStillReadIt) {
  deliver_and_stop();
  ASSERT_TRUE(is_on_disk("hunter2"));
  use_key(first_key_);
  EXPECT_THAT(run_command({"check"}).output, HasSubstr("is not encrypted yet"));

  expect_repair_without_the_hub();
  EXPECT_FALSE(is_on_disk("hunter2"));
  EXPECT_THAT(run_command({"check"}).output, HasSubstr(", encrypted"));
  EXPECT_THAT(run_command({"status"}).output, HasSubstr("login"));
}

TEST_F(EncryptedStore, WithAWrongKeyWorksAreStillDeliveredAndTheCauseIsNamed) {
  use_key(first_key_);
  deliver_and_stop();
  const std::string before = base::read_file(scratch.path() / "state/worksync.db");

  use_key(second_key_);
  Agent& agent = start_agent();
  deliver("later", {config_map("later")});
  EXPECT_EQ(agent.metric("worksync_store_degraded"), 1);
  EXPECT_EQ(agent.metric("worksync_store_encrypted"), 0);
  const Finished check = run_command({"check"});
  EXPECT_EQ(check.status, 1);
  for (const std::string& said : {agent.log(), check.output, run_command({"status"}).output}) {
    EXPECT_THAT(said, HasSubstr("stateKeyFile"));
    EXPECT_THAT(said, Not(HasSubstr("bbbbbbbb")));
  }
  EXPECT_EQ(agent.stop(), 0);
  EXPECT_TRUE(base::read_file(scratch.path() / "state/worksync.db") == before);
}

TEST_F(EncryptedStore, TheKeyIsChangedWithoutTheHub) {
  use_key(first_key_);
  deliver_and_stop();
  hub_link.cut();
  use_key(second_key_ + first_key_);
  start_agent().stop();
  use_key(second_key_);
  expect_repair_without_the_hub();
}

}  // namespace
}  // namespace e2e
