// Random histories of one Work, played through the real intake, store, `advance`, plan and verdict. Only the member is
// a model.
#include <random>

#include <gmock/gmock.h>

#include "controller/intake.hpp"
#include "plan/verdict.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using base::Json;
using namespace std::chrono_literals;
using Deletes = release::Permits::Deletes;

class History {
 public:
  explicit History(unsigned seed) : dice_(seed) {
    for (const char* name : {"a", "b", "c"}) member_[name] = object_named(name);
    restart();
    revise();
    pass();
  }

  void play(int steps) {
    for (int step = 0; step < steps; ++step) {
      const auto chance = dice_() % 24;
      if (chance < 4) revise();
      if (chance == 4) suspended_ = !suspended_;
      if (chance == 5) paused_ = !paused_;
      if (chance == 6) window_closed_ = !window_closed_;
      if (chance == 7) away_ = !away_;
      if (chance == 8) restart();
      if (chance == 9 && !away_ && dice_() % 4 == 0) lose_store();
      if (chance == 10) member_.erase(std::string(1, static_cast<char>('a' + (dice_() % 8))));
      pass();
    }
  }

  // With a good release and no hold, just that release's objects are left with the Work's id.
  void finish() {
    suspended_ = paused_ = window_closed_ = away_ = false;
    revise(true);
    for (int passes = 0; passes < 40; ++passes) pass();
    std::set<std::string> ours;
    for (const auto& [name, live] : member_) {
      if (kube::label(live, work::kPermanentId) == "id") ours.insert(name);
    }
    EXPECT_EQ(ours, wanted_);
  }

  unsigned rollbacks = 0;
  unsigned deletions = 0;
  unsigned spared = 0;

 private:
  static Json object_named(std::string_view name) {
    Json made = kube::new_object("v1", "ConfigMap", "shop", name);
    base::ensure(made, {"metadata", "uid"}) = name;
    return made;
  }

  void revise(bool is_good = false) {
    is_good |= dice_() % 2 == 0;
    const bool has_trial = dice_() % 3 != 0;
    base::Array& manifests = base::ensure(work_, {"spec", "workload", "manifests"}).emplace_array();
    wanted_.clear();
    for (char name = 'a'; name < 'i'; ++name) {
      if (dice_() % 2 == 0) continue;
      Json& made = manifests.emplace_back(kube::new_object("v1", "ConfigMap", "shop", *wanted_.emplace(1, name).first));
      base::ensure(made, {"data"}) = base::Object{{"good", is_good}, {"generation", generation_ + 1}};
      kube::set_annotation(made, work::kConflictResolution, "overwrite");
      if (has_trial) kube::set_annotation(made, work::kRollbackAfter, "3s");
    }
    base::ensure(work_, {"metadata"}) = base::Object{{"name", "web"}, {"uid", "id"}, {"generation", ++generation_}};
  }

  void restart() { cache_.emplace(store_); }

  // The hub's status is all that a new store can learn from.
  void lose_store() {
    cache_.reset();
    store_ = store::Store::blank();
    adopted_.clear();
    restart();
  }

  void pass() {
    base::ensure(work_, {"spec", "suspendDispatching"}) = suspended_;
    if (!away_) Intake(*cache_).take(work_, false);
    WorkEntry& entry = *cache_->find("web");
    const release::Digest newest = entry.revisions.front().digest;
    const auto load = [&](const release::Digest* digest) {
      return digest != nullptr ? Revision::of(cache_->revisions.load(*digest), "space", nullptr) : Revision();
    };
    release::Facts facts{.wanted = release::share(load(&newest).as_release(newest)),
                         .source = away_ ? release::Facts::Source::away : release::Facts::Source::current,
                         .suspended = entry.suspended,
                         .pause = paused_ ? "paused" : "",
                         .closed_window = window_closed_ ? "closed" : ""};
    auto [state, permits] = release::advance({entry.in_force}, facts, now_ += 1s);
    entry.in_force = state.in_force;
    const release::ReleasePtr landed = release::landed_in(entry.in_force);
    Revision revision = load(release::digest_in(landed, "web"));
    revision.owner = {"web", "space", "id"};
    revision.permits = permits;
    cache_->claims.list(entry, revision.manifests);

    const Observed observed = carry_out(entry, revision);
    facts.outcome_of = [&](const release::Member&) {
      return plan::Verdict{revision, entry.objects, observed}.outcome();
    };
    const bool was_rolled_back = std::holds_alternative<release::RolledBack>(entry.in_force);
    entry.in_force = release::advance({entry.in_force}, facts, now_).state.in_force;
    rollbacks += static_cast<unsigned>(!was_rolled_back && std::holds_alternative<release::RolledBack>(entry.in_force));
    cache_->revisions.collect(entry, nullptr);
    cache_->save(entry);
    base::Array& reported = base::ensure(work_, {"status", "manifestStatuses"}).emplace_array();
    for (const auto& object : entry.objects) reported.push_back(status::manifest_status(0, "v1", unpack(object.key)));
  }

  Observed carry_out(WorkEntry& entry, const Revision& revision) {
    const plan::PlanContext context{
        .interpreter = interpreter_, .online = !away_, .thorough = true, .applied_before = true};
    const plan::ClaimsOn no_claims = [](const std::string&, const Json&) { return plan::Claims(); };
    Observed observed{.manifests = std::vector<Observation>(revision.manifests.size(), {kube::Resource(), 1})};
    for (bool moved = true; std::exchange(moved, false);) {
      for (const Step& step : plan::next_steps(revision, entry.objects, observed, no_claims, context)) {
        if (step.verb == Verb::wait && !step.manifest) continue;
        moved = true;
        take(step, step.manifest ? observed.manifests[*step.manifest] : observed.leaving[step.key], entry, revision);
      }
    }
    return observed;
  }

  void take(const Step& step, Observation& seen, WorkEntry& entry, const Revision& revision) {
    const std::string name = unpack(step.key).name;
    InventoryEntry& object = *entry.find(step.key);
    if (step.verb == Verb::read) {
      seen.is_read = true;
      if (member_.contains(name)) seen.live = member_[name];
      return;
    }
    seen.result = plan::ManifestResult{step};
    if (seen.wrote()) {
      EXPECT_FALSE(paused_ || entry.suspended) << name << " is written under a hold";
      if (step.verb == Verb::adopt) object.adopted = adopted_.insert(name).second || object.adopted;
      seen.live = revision.manifests[*step.manifest].object;
      base::ensure(seen.live, {"metadata", "uid"}) = name;
      member_[name] = seen.live;
      using State = status::Readiness::State;
      object.readiness = {base::flag(seen.live, {"data", "good"}) ? State::ready : State::progressing};
    }
    if (step.verb == Verb::remove) {
      const bool is_rollback = std::holds_alternative<release::RolledBack>(entry.in_force);
      EXPECT_GE(revision.permits.deletes, Deletes::undo) << name << " is deleted without a permit";
      EXPECT_TRUE(is_rollback || std::holds_alternative<release::Settled>(entry.in_force)) << name;
      EXPECT_FALSE(paused_ || entry.suspended || (away_ && !is_rollback)) << name << " is deleted under a hold";
      EXPECT_FALSE(is_rollback && adopted_.contains(name)) << name << " was adopted";
      deletions += member_.erase(name);
    }
    if (step.verb == Verb::spare) ++spared;
    if (step.verb != Verb::remove && step.verb != Verb::forget) return;
    adopted_.erase(name);
    cache_->claims.untrack(entry, step.key);
  }

  std::mt19937 dice_;
  release::Time now_;
  interpret::Interpreter interpreter_;
  store::Store store_ = store::Store::blank();
  std::optional<WorkCache> cache_;
  Json work_;
  std::int64_t generation_ = 0;
  std::set<std::string> wanted_;
  std::map<std::string, Json> member_;
  // What this store has seen adopted.
  std::set<std::string> adopted_;
  bool suspended_ = false;
  bool paused_ = false;
  bool window_closed_ = false;
  bool away_ = false;
};

TEST(RandomHistories, DeleteOnlyWithAPermitSpareWhatWasAdoptedAndPruneAllInTheEnd) {
  std::array<unsigned, 3> seen{};
  for (unsigned seed = 1; seed <= 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    History history(seed);
    history.play(80);
    history.finish();
    seen = {seen[0] + history.rollbacks, seen[1] + history.deletions, seen[2] + history.spared};
  }
  EXPECT_THAT(seen, testing::Each(testing::Gt(0U)))
      << "the histories must have rollbacks, deletions and spared objects";
}

}  // namespace
}  // namespace controller
