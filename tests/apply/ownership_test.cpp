#include "apply/ownership.hpp"

#include "tests/apply/works.hpp"

namespace apply {
namespace {

constexpr std::string_view kRemedy = "work.karmada.io/conflict-resolution: overwrite";

Json managed_object(std::string_view id, std::string_view ns = "karmada-es-shop") {
  Json live = kube::new_object("v1", "ConfigMap", "shop", "web");
  kube::set_label(live, "karmada.io/managed", "true");
  if (!id.empty()) kube::set_label(live, "work.karmada.io/permanent-id", id);
  if (!ns.empty()) kube::set_annotation(live, "work.karmada.io/namespace", ns);
  return live;
}

Json unmanaged_object() { return kube::new_object("v1", "ConfigMap", "shop", "web"); }

Json with_metadata(Json object, std::string_view map, std::string_view key, std::string_view value) {
  base::ensure(object, {"metadata", map, key}) = value;
  return object;
}

Manifest claiming(bool overwrite) { return {.object = managed_object("our-id"), .controls = {.overwrite = overwrite}}; }

TEST(Claim, FollowsTheOwnershipTable) {
  const Owner aborting{.work = "other"};
  const Owner overwriting{.work = "other", .overwrite = true};
  const struct {
    const char* name;
    Json live;
    std::optional<Owner> holder;
    Claim on_abort;
    Claim on_overwrite;
  } cases[] = {
      {"carries our id", managed_object("our-id"), {}, Claim::update, Claim::update},
      {"its Work is gone", managed_object("old-id"), {}, Claim::adopt, Claim::adopt},
      {"its Work is gone, and it names no space", managed_object("old-id", ""), {}, Claim::adopt, Claim::adopt},
      {"managed, with no id", managed_object(""), {}, Claim::adopt, Claim::adopt},
      {"held by a Work that says abort", managed_object("other-id"), aborting, Claim::refuse, Claim::adopt},
      {"held by a Work that says overwrite", managed_object("other-id"), overwriting, Claim::refuse, Claim::refuse},
      {"held by a copy of our Work", managed_object("our-id"), aborting, Claim::refuse, Claim::adopt},
      {"not managed", unmanaged_object(), {}, Claim::refuse, Claim::adopt},
      {"marked as not managed",
       with_metadata(managed_object("old-id"), "labels", "karmada.io/managed", "false"),
       {},
       Claim::refuse,
       Claim::adopt},
      {"managed for another space", managed_object("far-id", "karmada-es-far"), {}, Claim::refuse, Claim::adopt},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(decide_claim(c.live, claiming(false), our_work(), c.holder, true).claim, c.on_abort) << c.name;
    EXPECT_EQ(decide_claim(c.live, claiming(true), our_work(), c.holder, true).claim, c.on_overwrite) << c.name;
  }
}

TEST(Claim, ARefusalNamesTheHolderAndOffersOverwriteOnlyIfThatWouldWork) {
  const auto refusal = [](bool holder_overwrites) {
    const Owner holder{.work = "rival-work", .overwrite = holder_overwrites};
    return decide_claim(managed_object("other-id"), claiming(false), our_work(), holder, true).explanation;
  };
  EXPECT_THAT(refusal(false), testing::AllOf(HasSubstr("rival-work"), HasSubstr(kRemedy)));
  EXPECT_THAT(refusal(true), testing::AllOf(HasSubstr("rival-work"), testing::Not(HasSubstr(kRemedy))));
}

TEST(Claim, ARefusalOfAStrangersObjectSaysThatItExistsWhoseItIsAndTheRemedy) {
  const auto refusal = [](const Json& live) {
    return decide_claim(live, claiming(false), our_work(), {}, true).explanation;
  };
  EXPECT_THAT(refusal(unmanaged_object()), testing::AllOf(HasSubstr("already exists"), HasSubstr(kRemedy)));
  EXPECT_THAT(refusal(managed_object("far-id", "karmada-es-far")),
              testing::AllOf(HasSubstr("already exists"), HasSubstr("karmada-es-far"), HasSubstr(kRemedy)));
}

TEST(Claim, OfflineOnlyAnObjectOfTheStoredIdAndGenerationIsTouched) {
  const auto of_generation = [](std::string_view id, std::string_view generation) {
    return with_metadata(managed_object(id), "annotations", "resourcetemplate.karmada.io/generation", generation);
  };
  const Manifest stored{.object = of_generation("our-id", "4"), .controls = {.overwrite = true}};
  const std::vector<std::pair<Json, Claim>> cases{
      {of_generation("our-id", "4"), Claim::update},
      {of_generation("our-id", "5"), Claim::wait},
      {of_generation("new-id", "4"), Claim::wait},
      {managed_object("our-id"), Claim::wait},
      {unmanaged_object(), Claim::wait},
  };
  for (const auto& [live, claim] : cases)
    EXPECT_EQ(decide_claim(live, stored, our_work(), {}, false).claim, claim) << live;
}

TEST(Disposal, FollowsTheRulesOfDeleting) {
  const Json ours = managed_object("our-id");
  const auto keeping = [&](std::string_view value) {
    return with_metadata(ours, "annotations", "worksync.io/keep", value);
  };
  Json terminating = ours;
  base::ensure(terminating, {"metadata", "deletionTimestamp"}) = "2001-09-09T01:46:40Z";
  const struct {
    const char* name;
    Json live;
    bool preserve;
    bool awaited;
    Disposal disposal;
  } cases[] = {
      {"ours", ours, false, false, Disposal::remove},
      {"preserved", ours, true, false, Disposal::detach},
      {"awaited", ours, false, true, Disposal::hand_over},
      {"preserved and awaited", ours, true, true, Disposal::hand_over},
      {"marked to keep in the member", keeping("true"), false, false, Disposal::detach},
      {"marked with what may have meant keep", keeping("yes"), false, false, Disposal::detach},
      {"marked not to keep", keeping("false"), false, false, Disposal::remove},
      {"already going", terminating, false, false, Disposal::leave},
  };
  for (const auto& c : cases)
    EXPECT_EQ(decide_disposal(c.live, our_work(), c.preserve, c.awaited), c.disposal) << c.name;
}

TEST(Disposal, NeverTouchesAnObjectWithoutTheWorksId) {
  for (const Json& live : {managed_object("other-id"), managed_object(""), unmanaged_object()}) {
    for (const bool preserve : {false, true}) {
      for (const bool awaited : {false, true}) {
        EXPECT_EQ(decide_disposal(live, our_work(), preserve, awaited), Disposal::leave) << live;
      }
    }
  }
}

TEST(Disposal, AWorkWithNoIdOwnsNothing) {
  EXPECT_EQ(decide_disposal(unmanaged_object(), {.name = "web-work"}, false, false), Disposal::leave);
}

}  // namespace
}  // namespace apply
