// stores/ holds dumps of what the program at 42d829c stored for one and the same site: plain, and with a key of 64
// times "a". Each Work is named after the state that it was in. The dumps are never edited.
#include "controller/work_cache.hpp"
#include "tests/store/on_disk.hpp"

namespace controller {
namespace {

using namespace std::chrono_literals;

class Migration : public store::OnDisk, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    run_sql(base::read_file(fmt::format("{}/tests/controller/stores/{}.sql", WORKSYNC_SOURCE_DIR, GetParam())).c_str());
    if (GetParam() == std::string_view("format-2")) key_ = scratch_.write("key", std::string(64, 'a'));
  }

  // The image of each Deployment, and the name of each other object.
  static std::string contents(WorkCache& cache, const release::ReleasePtr& release) {
    if (!release) return "none";
    std::vector<std::string> words;
    const base::Json revision = cache.revisions.load(release->members.at(0).digest);
    for (const auto& each : base::items(revision, {"workload", "manifests"})) {
      const auto& containers = base::items(each, {"spec", "template", "spec", "containers"});
      words.emplace_back(kube::kind_of(each) == "Deployment" ? base::text(containers.at(0), {"image"})
                                                             : kube::name_of(each));
    }
    return fmt::to_string(fmt::join(words, " "));
  }

  static void expect_whole(store::Store& store) {
    WorkCache cache(store);
    const struct {
      const char *work, *state, *to, *landed, *back_to;
    } rows[] = {{"settled", "Settled", "settled", "settled", "settled"},
                {"on-trial", "Rolling", "shop:2 theirs", "shop:2 theirs", "shop:1"},
                {"rolled-back", "RolledBack", "shop:1", "shop:1", "shop:1"},
                {"held", "Settled", "shop:1", "shop:1", "shop:1"},
                {"partial", "Rolling", "shop:2 migrate", "shop:1 migrate", "shop:1"},
                {"guarded", "Nothing", "none", "none", "none"}};
    EXPECT_EQ(cache.entries().size(), std::size(rows));
    for (const auto& row : rows) {
      SCOPED_TRACE(row.work);
      const WorkEntry& entry = *cache.find(row.work);
      EXPECT_EQ(base::text(release::to_json(entry.in_force), {"state"}), row.state);
      EXPECT_EQ(contents(cache, release::target_of(entry.in_force)), row.to);
      EXPECT_EQ(contents(cache, release::landed_in(entry.in_force)), row.landed);
      EXPECT_EQ(contents(cache, release::way_back_from(entry.in_force)), row.back_to);
      EXPECT_EQ(release::Digest::of(release::revision_of(cache.whole(entry))), entry.revisions.front().digest);
      EXPECT_NE(entry.objects.at(0).last_applied.manifest_hash, 0U);
      EXPECT_FALSE(cache.status(entry).is_null());
    }
    const WorkEntry& on_trial = *cache.find("on-trial");
    EXPECT_EQ(std::get<release::Rolling>(on_trial.in_force).to->trial, 20s);
    EXPECT_GT(std::get<release::Rolling>(on_trial.in_force).trial.spent, 0s);
    EXPECT_TRUE(on_trial.objects.at(1).adopted);
    const auto& rolled_back = std::get<release::RolledBack>(cache.find("rolled-back")->in_force);
    EXPECT_EQ(contents(cache, rolled_back.failed), "shop:2");
    EXPECT_THAT(rolled_back.cause, testing::HasSubstr("within 1s"));
    EXPECT_EQ(cache.find("guarded")->stored.guard, plan::Guard::blocked);
    store.each(store::Table::values,
               [](std::string_view key, std::string_view) { EXPECT_EQ(key.find('/'), key.npos); });
  }

  std::filesystem::path key_;
};

TEST_P(Migration, AStoreOpensWholeAndAgainOnceItIsRewritten) {
  for (int starts = 0; starts < 2; ++starts) {
    store::Store store(directory_, key_);
    ASSERT_FALSE(store.degraded());
    expect_whole(store);
    store.sync();
  }
}

TEST_P(Migration, ACommandReadsItWholeAndChangesNothing) {
  const std::string before = bytes();
  store::Store copy = store::Store::copy_of(directory_, key_);
  expect_whole(copy);
  EXPECT_TRUE(bytes() == before);
}

INSTANTIATE_TEST_SUITE_P(Released, Migration, testing::Values("format-1", "format-2"));

// As the program at 4a8aee1 wrote it, with a fingerprint of another kind and nothing on revisions.
TEST(MigrationOfTheFirstRecords, WhatIsInForceIsInferredAndObjectsAreComparedAfresh) {
  store::Store store = store::Store::blank();
  store.put(store::Table::records, "web", R"({"uid": 1, "id": 2, "body": 3, "status": 4, "finalizerSettled": true,
      "objects": {"/ConfigMap/shop/web": {"intent": 5, "fingerprint": 6, "judged": 7, "listed": true, "keep": true}}})");
  store.put(store::Table::works, "web",
            R"({"metadata": {"name": "web", "uid": "u", "generation": 2}, "spec": {"workload":
      {"manifests": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "shop", "name": "web"}}]}}})");
  store.put(store::Table::statuses, "web",
            R"({"conditions": [{"type": "Applied", "status": "True", "observedGeneration": 2}]})");
  WorkCache cache(store);
  const WorkEntry& entry = *cache.find("web");
  EXPECT_TRUE(release::has_member(release::landed_in(entry.in_force), {"web", entry.revisions.at(0).digest}));
  const InventoryEntry& object = entry.objects.at(0);
  EXPECT_EQ(object.last_applied.manifest_hash + object.last_applied.fingerprint, 0U);
  EXPECT_EQ(object.reported_version, 7U);
  EXPECT_EQ(object.keep, apply::KeepPolicy::always);
  EXPECT_TRUE(object.listed && entry.stored.finalizer_settled);
}

}  // namespace
}  // namespace controller
