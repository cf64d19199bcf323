#include "plan/plan.hpp"

#include <gmock/gmock.h>

#include "tests/support/yaml.hpp"

namespace plan {
namespace {

using base::Json;
using support::yaml;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Json object(std::string_view kind, std::string_view name, std::string_view annotations = "") {
  const std::map<std::string_view, std::string_view> versions{{"Kiln", "example.com/v1"}, {"Deployment", "apps/v1"}};
  Json made = kube::new_object(versions.contains(kind) ? versions.at(kind) : "v1", kind,
                               kind == "Namespace" ? "" : "shop", name);
  base::ensure(made, {"metadata", "annotations"}) = yaml(fmt::format("{{{}}}", annotations));
  return made;
}

Json map(std::string_view name, std::string_view annotations = "") { return object("ConfigMap", name, annotations); }

Json written(Json live, const std::string& id = "ours") {
  work::stamp(live, {.name = id, .ns = "karmada-es-shop", .id = id});
  base::ensure(live, {"metadata", "uid"}) = fmt::format("uid-{}", kube::name_of(live));
  return live;
}

Json terminating(Json live) {
  base::ensure(live, {"metadata", "deletionTimestamp"}) = "now";
  base::ensure(live, {"metadata", "finalizers"}) = yaml("[example.com/slow]");
  return live;
}

base::Error refusal(const std::string& message) {
  return {message, base::Error::Cause{.code = 422, .status = base::Object()}};
}

// One Work, and all that a pass has learnt about it.
class Plan : public testing::Test {
 protected:
  // The Work lists this manifest, and the member has `live` for it.
  Observation& lists(const Json& manifest, const Json& live = nullptr) {
    Json work;
    base::ensure(work, {"manifests"}).emplace_array().push_back(manifest);
    const apply::Manifest& prepared =
        revision.manifests.emplace_back(apply::prepare(work, revision.owner, nullptr).at(0));
    inventory.push_back({.key = pack(prepared.key)});
    inventory.back().list_with(prepared.controls);
    return observed.manifests.emplace_back(
        Observation{.resource = kube::Resource(), .manifest_hash = 2, .asked = true, .is_read = true, .live = live});
  }

  // The Work once listed this object.
  Observation& dropped(const Json& live) {
    inventory.push_back({.key = pack(kube::ObjectKey::of(live))});
    return observed.leaving[inventory.back().key] = {.is_read = true, .live = live};
  }

  static void ended(Observation& seen, Verb verb) { seen.result = ManifestResult{.step = {verb}}; }

  // Takes the permits of a settled release from the real decision.
  void permit(const release::Facts& facts) {
    revision.permits = release::advance({release::Settled()}, facts, {}).permits;
  }

  // Each as "verb name".
  std::vector<std::string> steps() {
    static constexpr std::array kVerbs{"resolve",  "read",   "validate",  "survey", "skip",     "unchanged",
                                       "observe",  "create", "update",    "adopt",  "recreate", "postpone",
                                       "conflict", "forget", "hand over", "detach", "orphan",   "remove",
                                       "await",    "wait",   "block",     "fail",   "finished", "spare"};
    last = next_steps(
        revision, inventory, observed, [&](const std::string& key, const Json&) { return claims[unpack(key).name]; },
        now);
    std::vector<std::string> words;
    words.reserve(last.size());
    for (const Step& step : last)
      words.push_back(fmt::format("{} {}", kVerbs.at(static_cast<std::size_t>(step.verb)), unpack(step.key).name));
    return words;
  }

  interpret::Interpreter interpreter;
  Revision revision{.owner = {.name = "ours", .ns = "karmada-es-shop", .id = "ours"}};
  Inventory inventory;
  Observed observed;
  std::map<std::string, Claims> claims;
  PlanContext now{.interpreter = interpreter};
  std::vector<Step> last;
};

TEST_F(Plan, TakesAnObjectByWhoseItIs) {
  constexpr std::string_view kOverwrite = "work.karmada.io/conflict-resolution: overwrite";
  const struct {
    Json manifest;
    Json live;
    std::optional<apply::Owner> owner;
    const char* step;
  } cases[] = {
      {map("a"), nullptr, {}, "create a"},
      {map("a"), nullptr, apply::Owner{"other"}, "conflict a"},
      {map("a", kOverwrite), nullptr, apply::Owner{"other"}, "create a"},
      {map("a"), written(map("a")), {}, "update a"},
      {map("a"), written(map("a"), "gone"), {}, "adopt a"},
      {map("a"), map("a"), {}, "conflict a"},
      {map("a", kOverwrite), map("a"), {}, "adopt a"},
      {map("a"), written(map("a"), "other"), apply::Owner{"other"}, "conflict a"},
      {map("a", kOverwrite), written(map("a"), "other"), apply::Owner{"other"}, "adopt a"},
      {map("a", kOverwrite), written(map("a"), "other"), apply::Owner{"other", true}, "conflict a"},
      {map("a"), terminating(written(map("a"), "gone")), {}, "fail a"},
      {map("a", "worksync.io/update-strategy: ReadOnly"), map("a"), {}, "observe a"},
      {map("a", "worksync.io/update-strategy: ReadOnly"), nullptr, {}, "fail a"},
      {map("a", "worksync.io/update-strategy: Typo"), nullptr, {}, "fail a"},
  };
  for (const auto& each : cases) {
    revision.manifests.clear();
    inventory.clear();
    observed = {};
    lists(each.manifest, each.live);
    claims["a"].owner = each.owner;
    EXPECT_THAT(steps(), ElementsAre(each.step)) << each.manifest << " over " << each.live;
  }
}

TEST_F(Plan, AsksOnlyWhatItMustAndStopsAtAQuestion) {
  lists(map("a")) = {.resource = kube::Resource(), .manifest_hash = 2};
  lists(map("b")) = {};
  EXPECT_THAT(steps(), ElementsAre("read a"));
  now.first_try = true;
  EXPECT_THAT(steps(), ElementsAre("create a", "resolve b"));
  claims["a"].contested = true;
  EXPECT_THAT(steps(), ElementsAre("read a"));

  claims.clear();
  inventory[0].end_look(yaml("metadata: {resourceVersion: '7'}"), true, true);
  inventory[0].readiness.state = status::Readiness::State::ready;
  inventory[0].last_applied.manifest_hash = 2;
  EXPECT_THAT(steps(), ElementsAre("skip a", "resolve b"));
  inventory[0].last_applied.manifest_hash = 1;
  EXPECT_THAT(steps(), ElementsAre("update a", "resolve b"));
  inventory[0].observed_version = 8;
  EXPECT_THAT(steps(), ElementsAre("read a"));
}

TEST_F(Plan, ARepairRestsButANewRevisionDoesNot) {
  lists(map("a"));
  now.repairs_rest = [](const std::string&) { return true; };
  EXPECT_THAT(steps(), ElementsAre("create a"));
  inventory[0].last_applied.manifest_hash = 2;
  EXPECT_THAT(steps(), ElementsAre("postpone a"));
}

TEST_F(Plan, PrunesOnlyOnceAllElseHasApplied) {
  dropped(written(map("old")));
  Observation& successor = lists(map("new"));
  EXPECT_THAT(steps(), ElementsAre("create new", "wait old"));
  ended(successor, Verb::fail);
  EXPECT_THAT(steps(), ElementsAre("wait old"));
  ended(successor, Verb::create);
  EXPECT_THAT(steps(), ElementsAre("remove old"));
}

TEST_F(Plan, WithoutItsSourceItAdoptsAndDeletesNothing) {
  now.online = false;
  permit({.source = release::Facts::Source::away});
  dropped(written(map("old")));
  EXPECT_THAT(steps(), ElementsAre("wait old"));
  lists(map("a"), written(map("a"), "newer"));
  EXPECT_THAT(steps(), ElementsAre("wait a", "wait old"));
}

TEST_F(Plan, WhileOtherWorksAreOnTheirWayItOnlyCreatesAndUpdates) {
  now.claims_known = false;
  permit({.source = release::Facts::Source::arriving});
  dropped(written(map("old")));
  EXPECT_THAT(steps(), ElementsAre("wait old"));
  lists(map("a"));
  lists(map("b"), written(map("b")));
  lists(map("c"), written(map("c"), "other"));
  EXPECT_THAT(steps(), ElementsAre("create a", "update b", "wait c", "wait old"));
}

TEST_F(Plan, ASuspendedWorkOnlyLooksUnlessItIsDeleted) {
  now.applied_before = true;
  permit({.suspended = true});
  dropped(written(map("old")));
  Observation& absent = lists(map("a"));
  EXPECT_THAT(steps(), ElementsAre("observe a", "wait old"));
  ended(absent, Verb::observe);
  EXPECT_THAT(steps(), ElementsAre("wait old"));
  revision.stage = Revision::Stage::removing;
  revision.permits = {};
  observed.manifests.clear();
  EXPECT_THAT(steps(), ElementsAre("read a"));
}

TEST_F(Plan, LetsGoOfEachObjectAsItsClaimsSay) {
  for (const char* name : {"a-ours", "b-wanted", "c-kept"})
    dropped(written(map(name, name[0] == 'c' ? "worksync.io/keep: 'true'" : "")));
  dropped(written(map("d-theirs"), "other"));
  dropped(written(map("e-inherited"), "other"));
  claims["b-wanted"].wanted_by_another = true;
  claims["e-inherited"].handed_over_by = "other";
  EXPECT_THAT(steps(), ElementsAre("remove a-ours", "hand over b-wanted", "detach c-kept", "forget d-theirs",
                                   "remove e-inherited"));
  revision.preserve = true;
  EXPECT_EQ(steps().front(), "detach a-ours");
}

TEST_F(Plan, CustomObjectsGoFirstAndContainersLast) {
  revision.stage = Revision::Stage::removing;
  dropped(written(object("Namespace", "shop")));
  dropped(written(object("ServiceAccount", "account")));
  dropped(written(object("Deployment", "operator")));
  Observation& kiln = dropped(written(object("Kiln", "kiln")));
  EXPECT_THAT(steps(), ElementsAre("remove kiln", "wait operator", "wait account", "wait shop"));
  kiln.live = terminating(kiln.live);
  EXPECT_THAT(steps(), ElementsAre("await kiln", "wait operator", "wait account", "wait shop"));
  inventory.pop_back();
  EXPECT_THAT(steps(), ElementsAre("remove operator", "remove account", "wait shop"));
  inventory.resize(1);
  EXPECT_THAT(steps(), ElementsAre("survey shop"));
}

TEST_F(Plan, AContainerIsDeletedOnlyWhenNothingInItStays) {
  Observation& space = dropped(written(object("Namespace", "shop")));
  space.why_stays = "";
  EXPECT_THAT(steps(), ElementsAre("remove shop"));
  space.why_stays = "it still holds Secret shop/theirs";
  EXPECT_THAT(steps(), ElementsAre("orphan shop"));
  claims["shop"].emptied_by = "other";
  EXPECT_THAT(steps(), ElementsAre("await shop"));
  claims["shop"].holds_wanted = "ConfigMap shop/a of Work third";
  EXPECT_THAT(steps(), ElementsAre("orphan shop"));
}

TEST_F(Plan, BoundStorageIsDeletedOnlyIfItsManifestSaysSo) {
  using apply::KeepPolicy;
  constexpr std::string_view kDiscard = "worksync.io/keep: 'false'";
  const struct {
    const char* kind;
    const char* phase;
    std::string_view on_object;
    KeepPolicy in_manifest;
    const char* step;
  } cases[] = {{"PersistentVolumeClaim", "Pending", "", KeepPolicy::unstated, "remove data"},
               {"PersistentVolumeClaim", "Bound", "", KeepPolicy::unstated, "orphan data"},
               {"PersistentVolume", "Available", "", KeepPolicy::unstated, "remove data"},
               {"PersistentVolume", "Released", "", KeepPolicy::unstated, "orphan data"},
               {"PersistentVolumeClaim", "Bound", "", KeepPolicy::never, "remove data"},
               {"PersistentVolumeClaim", "Bound", kDiscard, KeepPolicy::unknown, "remove data"},
               {"PersistentVolumeClaim", "Bound", kDiscard, KeepPolicy::unstated, "orphan data"},
               {"PersistentVolumeClaim", "Bound", "helm.sh/resource-policy: keep", KeepPolicy::never, "detach data"}};
  for (const auto& each : cases) {
    inventory.clear();
    Json live = written(object(each.kind, "data", each.on_object));
    base::ensure(live, {"status", "phase"}) = each.phase;
    dropped(live);
    inventory.back().keep = each.in_manifest;
    EXPECT_THAT(steps(), ElementsAre(each.step)) << live;
  }
}

TEST_F(Plan, TheGuardCountsAWorkOnceAndAHoldLastsUntilConfirmed) {
  const struct {
    bool has_room;
    Guard guard;
    bool confirmed;
    const char* step;
    bool counts;
  } cases[] = {{true, Guard::unasked, false, "remove old", true},
               {false, Guard::unasked, false, "block old", false},
               {true, Guard::blocked, false, "block old", false},
               {false, Guard::approved, false, "remove old", false},
               {false, Guard::blocked, true, "remove old", false}};
  dropped(written(map("old")));
  for (const auto& each : cases) {
    std::tie(now.guard_has_room, now.guard, revision.confirmed) = std::tie(each.has_room, each.guard, each.confirmed);
    EXPECT_THAT(steps(), ElementsAre(each.step));
    EXPECT_EQ(last.at(0).counts, each.counts);
  }
}

TEST_F(Plan, RecreatesOnlyWhenAskedAfterADryRunAndNeverWhatHoldsData) {
  lists(map("plain"), written(map("plain"))).refusal = refusal("field is immutable");
  const Json claim = object("PersistentVolumeClaim", "data", "worksync.io/recreate: 'true'");
  lists(claim, written(claim)).refusal = refusal("spec is immutable");
  Observation& asked = lists(map("asked", "worksync.io/recreate: 'true'"), written(map("asked")));
  asked.refusal = refusal("field is immutable");
  EXPECT_THAT(steps(), ElementsAre("fail plain", "fail data", "validate asked"));
  EXPECT_THAT(last[0].why, HasSubstr("worksync.io/recreate"));
  EXPECT_THAT(last[1].why, HasSubstr("never"));
  asked.invalid = "no such field";
  EXPECT_EQ(steps().back(), "fail asked");
  asked.invalid = "";
  EXPECT_EQ(steps().back(), "recreate asked");
  now.guard = Guard::blocked;
  EXPECT_EQ(steps().back(), "block asked");
  asked.refusal = refusal("too long");
  EXPECT_EQ(steps().back(), "fail asked");
}

TEST_F(Plan, NamesABlockerAndPrunesItFirstOnlyWhenAsked) {
  dropped(written(map("old")));
  Observation& successor = lists(map("new"));
  successor.refusal = refusal("exceeded quota: few");
  EXPECT_THAT(steps(), ElementsAre("fail new", "wait old"));
  EXPECT_THAT(last[0].why, HasSubstr("ConfigMap shop/old, which this Work no longer lists, is in the way"));
  revision.manifests[0].controls.recreate = true;
  EXPECT_THAT(steps(), ElementsAre("validate new"));
  successor.invalid = "";
  EXPECT_THAT(steps(), ElementsAre("remove old"));
  ended(lists(map("broken")), Verb::fail);
  EXPECT_THAT(steps(), ElementsAre("fail new", "wait old"));
}

TEST_F(Plan, ARollbackNeitherRunsAJobNorDeletesWhatItAdopted) {
  revision.permits.deletes = release::Permits::Deletes::undo;
  Observation& job = lists(kube::new_object("batch/v1", "Job", "shop", "migrate"));
  EXPECT_THAT(steps(), ElementsAre("observe migrate"));
  ended(job, Verb::observe);
  dropped(written(map("made")));
  dropped(written(map("theirs")));
  inventory.back().adopted = true;
  EXPECT_THAT(steps(), ElementsAre("remove made", "spare theirs"));
}

TEST_F(Plan, IsEmptyWhenAllIsDone) {
  ended(lists(map("a")), Verb::create);
  EXPECT_THAT(steps(), IsEmpty());
}

}  // namespace
}  // namespace plan
