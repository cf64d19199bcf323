// The record in the member: another node takes over, or an earlier one leads again.
#include <random>

#include "base/text.hpp"
#include "store/record_codec.hpp"
#include "tests/e2e/harness/options.hpp"
#include "tests/e2e/harness/sets.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

class Takeover : public Sets {
 protected:
  void elect() {
    base::ensure(settings, {"leaderElection"}) = {
        {"enabled", true}, {"leaseDuration", "3s"}, {"renewDeadline", "2s"}, {"retryPeriod", "200ms"}};
  }
  Command node(std::string_view name) { return {"--state-directory", scratch.path() / name}; }
  [[nodiscard]] Json head() const {
    return kube::new_object("v1", "Secret", "karmada-system", "worksync-record-" + cluster);
  }
  std::vector<Json> record() {
    std::vector<Json> secrets;
    for (const Json& each : member().list("v1", "Secret", "karmada-system")) {
      if (kube::label(each, work::kRecord) == cluster) secrets.push_back(each);
    }
    return secrets;
  }
  void await_value(std::string_view name, std::string_view value) {
    eventually(fmt::format("{} is '{}'", name, value.substr(0, 20)), [&] { return live_value(name) == value; });
  }
  static void remove_job(const Json& task) {
    base::run(member().client().remove(member().path_of(task), base::Object{{"propagationPolicy", "Background"}}));
  }
};

TEST_F(Takeover, ANewNodeWithoutTheHubRepairsRewritesNothingAndRunsNoJobAgain) {
  elect();
  Agent& first = start_agent(node("a"));
  stays("a site without Works has no record", [&] { return record().empty(); }, 2s);
  publish("v1", {config_map("kept"), config_map("lost"), job("migrate")});
  deliver("alone", {config_map("alone")});
  await_image(job("migrate"), "migrate:1");
  finish(job("migrate"));
  await_state("Ready");
  first.stop();
  hub_link.cut();
  for (const char* name : {"lost", "alone"}) member().remove(config_map(name));
  remove_job(job("migrate"));
  const auto on_standby = [&](const char* command) {
    return run_command({command, "--state-directory", scratch.path() / "c"}).output;
  };
  EXPECT_THAT(on_standby("status"),
              testing::AllOf(testing::ContainsRegex("shop +v1"), testing::ContainsRegex("alone +Applied")));

  forget_requests();
  start_agent(node("b"));
  await_value("lost", "wanted");
  await_value("alone", "wanted");
  stays("nothing else is written", [&] { return writes(member()).size() == 2; }, 3s);
  forget_requests();
  stays(
      "the record is at rest", [&] { return std::ranges::none_of(requests(member()), &Audited::is_of_the_record); },
      3s);
  hub_link.mend();
  await_state("Ready");
  EXPECT_FALSE(member().has(job("migrate")));
}

TEST_F(Takeover, ANewNodeFinishesTheRollbackOfAWorkFromKarmada) {
  const auto version = [&](int number) {
    return annotated(annotated(app(fmt::format("app:{}", number)), work::kRollbackAfter, "4s"),
                     work::kTemplateGeneration, std::to_string(number));
  };
  elect();
  Agent& first = start_agent(node("a"));
  const Json work = deliver("app", {version(1)});
  become_ready(app(""));
  await_ready_work(work);
  const Json theirs = member().create(config_map("theirs"));
  await_applied(revise(work, {version(2), config_map("new"), overwriting(config_map("theirs"))}));
  hub_link.cut();
  first.kill();
  start_agent(node("b"));
  await_image(app(""), "app:1");
  await_value("new", "");
  EXPECT_EQ(kube::uid_of(member().get(theirs)), kube::uid_of(theirs));
}

TEST_F(Takeover, WithoutElectionAWorkIsRecordedOnlyOnceItHasAHistory) {
  start_agent();
  const Json work = deliver("till", {config_map("till", "1")});
  stays("there is no record", [&] { return record().empty(); }, 2s);
  revise(work, {config_map("till", "2")});
  await_value("till", "2");
  EXPECT_TRUE(member().has(head()));
}

TEST_F(Takeover, AnOldStoreNeverOverrulesTheHeadAndIsDroppedWhenThereIsNone) {
  for (const bool has_record : {true, false}) {
    const std::string name = has_record ? "recorded" : "unrecorded";
    base::erase(settings, {"changeWindows"});
    Agent& first = start_agent(node("a"));
    const Json work = deliver(name, {config_map(name, "1")});
    first.stop();
    Agent& second = start_agent(node("b"));
    await_applied(revise(work, {config_map(name, "2")}));
    second.stop();
    if (!has_record) member().remove(head());
    base::ensure(settings, {"changeWindows"}) = window_opening_in(6h);
    Agent& again = start_agent(node("a"));
    member().remove(config_map(name));
    await_value(name, "2");
    again.stop();
  }
}

TEST_F(Takeover, ARecordThatIsDeletedDamagedOrOlderIsRebuiltAndCostsNothing) {
  elect();
  Agent& agent = start_agent(node("a"));
  const Json work = deliver("app", {config_map("till", "1")});
  eventually("it is recorded", [&] { return member().has(head()); });
  const Json older = base::at(member().get(head()), {"data"});
  await_applied(revise(work, {config_map("till", "2")}));
  for (const Json& harm : {Json(), Json(base::Object{{"record", base::to_base64("Pnonsense")}}), older}) {
    harm.is_null() ? member().remove(head()) : void(member().patch(head(), setting({"data"}, harm)));
    eventually("it is rebuilt", [&] { return base::at(member().get(head()), {"data"}) != harm; });
    EXPECT_EQ(live_value("till"), "2");
  }
  EXPECT_THAT(agent.log(), testing::AllOf(HasSubstr("has been deleted"), HasSubstr("cannot be used")));
  agent.stop();
  hub_link.cut();
  member().remove(config_map("till"));
  start_agent(node("b"));
  await_value("till", "2");
}

TEST_F(Takeover, TheLargestWorkFitsAndIsSealedAndCollected) {
  std::mt19937 dice(1);
  const auto noise = [&] {
    std::string bytes(525'000, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(dice()); });
    return base::to_base64(bytes);
  };
  const std::vector<Json> large{config_map("one", noise()), config_map("two", noise())};
  elect();
  base::ensure(settings, {"stateKeyFile"}) = scratch.write("key", std::string(64, 'a')).string();
  Agent& first = start_agent(node("a"));
  const Json work = deliver("large", large);
  const Json small = deliver("small", {config_map("small")});
  EXPECT_THAT(await_refusal(put_work("forger", {overwriting(head())})), HasSubstr("record"));
  first.stop();
  EXPECT_GE(record().size(), 3U);
  EXPECT_THROW(store::unpack_rows(base::from_base64(base::text(member().get(head()), {"data", "record"})).value(), {}),
               store::KeyError);

  hub_link.cut();
  member().remove(config_map("two"));
  start_agent(node("b"));
  await_value("two", base::text(large[1], {"data", "value"}));
  hub_link.mend();
  withdraw(work);
  eventually("its parts go", [&] { return record().size() == 1; });
  withdraw(small);
  withdraw(new_work("forger", {}));
  eventually("and at last the head", [&] { return record().empty(); });
}

TEST_F(Takeover, ARecordWithAnotherKeyDeletesNothing) {
  elect();
  base::ensure(settings, {"stateKeyFile"}) = scratch.write("key", std::string(64, 'a')).string();
  Agent& first = start_agent(node("a"));
  publish("v1", {config_map("till"), hook(config_map("password", "1"), "pre-install")});
  await_state("Ready");
  publish("v2", {config_map("till"), hook(config_map("password", "2"), "pre-install")});
  await_state("Ready");
  first.stop();
  scratch.write("key", std::string(64, 'b'));
  forget_requests();
  Agent& second = start_agent(node("b"));
  deliver("proof-of-life", {config_map("proof")});
  stays("nothing else is written", [&] { return writes(member()).size() == 1; });
  EXPECT_THAT(second.log(), HasSubstr("stateKeyFile"));
}

// Each release has a number and a migration of its own, and every third never becomes ready.
class RandomTakeovers : public Takeover {
 protected:
  void release_next() {
    ++published_;
    std::vector<Json> all{config_map("version", std::to_string(published_)),
                          hook(job(fmt::format("migrate-{}", published_)), "pre-install,pre-upgrade")};
    if (published_ % 3 == 0) all.push_back(app("app:bad"));
    publish(std::to_string(published_), all, 3s);
  }

  // Stands in for the Job and TTL controllers, and checks what the member has.
  void observe() {
    for (const Json& each : member().list("batch/v1", "Job", ns)) {
      auto& [uid, steps_seen] = jobs_[std::string(kube::name_of(each))];
      if (uid.empty()) uid = kube::uid_of(each);
      ASSERT_EQ(kube::uid_of(each), uid) << kube::name_of(each) << " has run twice";
      if (++steps_seen == 2) finish(each);
      if (steps_seen == 40) remove_job(each);
    }
    const int running = base::parse_as<int>(live_value("version")).value_or(0);
    if (running < running_) {
      EXPECT_TRUE(was_rolled_back()) << "from " << running_ << " to " << running;
      ++rollbacks_;
    }
    running_ = running;
  }

  // Whether an agent has decided on a rollback since the member last went back.
  bool was_rolled_back() {
    std::ptrdiff_t told = 0;
    for (Agent* each : all_agents_)
      told += std::ranges::count_if(base::split(each->log(), '\n'),
                                    [](const auto& line) { return line.find("going back") != line.npos; });
    return std::exchange(rollbacks_told_, told) < told;
  }

  void play(unsigned steps) {
    for (unsigned step = 0; step < steps && !HasFailure(); ++step) {
      const auto chance = dice_() % 100;
      const std::size_t victim = dice_() % agents_.size();
      if (chance < 2 && step > released_at_ + 20) {
        release_next();
        released_at_ = step;
      }
      if (chance == 2 || chance == 3) agents_.at(victim)->kill();
      if (chance == 3) std::filesystem::remove_all(scratch.path() / std::to_string(victim));
      if (chance == 4) hub_link.cut();
      if (chance == 5 || chance == 6) hub_link.mend();
      restart_agents();
      observe();
      std::this_thread::sleep_for(100ms);
    }
  }

  void restart_agents() {
    for (std::size_t index = 0; index < agents_.size(); ++index) {
      if (agents_.at(index) == nullptr || !agents_.at(index)->running())
        agents_.at(index) = all_agents_.emplace_back(&launch_agent(node(std::to_string(index))));
    }
  }

  std::mt19937 dice_{options().seed};
  std::array<Agent*, 3> agents_{};
  std::vector<Agent*> all_agents_;
  std::map<std::string, std::pair<std::string, int>> jobs_;
  unsigned released_at_ = 0;
  int published_ = 0;
  int running_ = 0;
  int rollbacks_ = 0;
  std::ptrdiff_t rollbacks_told_ = 0;
};

TEST_F(RandomTakeovers, TheMemberGoesBackOnlyByARollbackAndNoJobRunsTwice) {
  const auto await_newest = [&] {
    eventually(
        "the newest release runs",
        [&] {
          observe();
          return running_ == published_;
        },
        60s);
    await_state("Ready");
  };
  elect();
  restart_agents();
  release_next();
  await_newest();
  play(options().steps);
  hub_link.mend();
  published_ += (published_ + 1) % 3 == 0 ? 1 : 0;
  release_next();
  await_newest();
  EXPECT_GT(all_agents_.size(), agents_.size());
  fmt::print("{} releases, {} rollbacks seen, {} agents started\n", published_, rollbacks_, all_agents_.size());
}

}  // namespace
}  // namespace e2e
