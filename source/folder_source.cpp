#include "source/folder_source.hpp"

#include "base/log.hpp"
#include "release/list.hpp"
#include "work/keys.hpp"
#include "work/stamp.hpp"

namespace source {
namespace {

// No set on a hub can have this name, which is not valid in a label.
constexpr std::string_view kFolderSet = "(folder)";

// A hub's Work has a UID of its own, and is none of a folder's business.
bool is_live_work_of_a_folder(const base::Json& stored) {
  return !kube::is_terminating(stored) && kube::uid_of(stored) == kube::label(stored, work::kPermanentId);
}

}  // namespace

policy::Rendering works_in(const policy::FolderRead& folder, const base::Json& cluster,
                           const policy::RenderOptions& options, const policy::Holdings& held) {
  policy::Rendering rendering = policy::render_for_agent(folder, cluster, options, held);
  for (const auto& warning : rendering.warnings) base::log::warn("check the directory", {{"cause", warning}});
  for (base::Json& work : rendering.works) {
    const std::string id(kube::label(work, work::kPermanentId));
    work::drop_server_fields(work);
    base::ensure(work, {"metadata", "uid"}) = id;
  }
  return rendering;
}

FolderSource::FolderSource(std::filesystem::path folder, base::Json cluster, policy::RenderOptions options,
                           std::function<void(const base::Object&)> labelled, StoredWorks stored)
    : folder_(std::move(folder)),
      cluster_(std::move(cluster)),
      options_(std::move(options)),
      labelled_(std::move(labelled)),
      stored_(std::move(stored)) {}

void FolderSource::recall_holdings() {
  stored_([this](const base::Json& work) {
    if (is_live_work_of_a_folder(work)) held_.add(work);
  });
}

std::vector<base::Json> FolderSource::accept(policy::Rendering rendering) {
  labelled_(base::fields(rendering.cluster, {"metadata", "labels"}));
  if (!rendering.kept.empty()) {
    stored_([&](const base::Json& work) {
      if (rendering.kept.contains(kube::name_of(work))) rendering.works.push_back(work);
    });
  }
  held_ = {};
  for (const auto& work : rendering.works) held_.add(work);

  // One reading of the folder is a release.
  const std::string site(kube::name_of(cluster_));
  release::List list{.site = site,
                     .set = std::string(kFolderSet),
                     .sequence = std::chrono::floor<base::Duration>(base::wall_now().time_since_epoch()).count()};
  for (base::Json& work : rendering.works) {
    kube::set_label(work, work::kMemberOf, kFolderSet);
    list.members.push_back({std::string(kube::name_of(work)), release::Digest::of(release::revision_of(work))});
  }
  std::ranges::sort(list.members, {}, &release::Member::work);
  list.name = list.short_digest();
  base::Json& listing =
      rendering.works.emplace_back(release::list_work(site, kFolderSet, {{release::kListKey, release::to_text(list)}}));
  base::ensure(listing, {"metadata", "uid"}) = kFolderSet;
  return std::move(rendering.works);
}

void FolderSource::follow(Handlers all) {
  recall_holdings();
  const kube::WatchHandlers& handlers = all.watch;
  const auto tell = [this, handlers](policy::Rendering rendering) {
    const std::vector<base::Json> works = accept(std::move(rendering));
    handlers.list_started();
    for (const auto& work : works) handlers.changed(kube::Change::listed, work);
    handlers.list_finished();
    handlers.current(true);
  };
  const auto digest = [this, tell](const policy::FolderRead& read) {
    return [tell, rendering = works_in(read, cluster_, options_, held_)]() mutable { tell(std::move(rendering)); };
  };
  base::spawn(follow_folder(
      folder_, {.digest = digest,
                .failed = [handlers](const FolderFailure& failure) { handlers.failed({.failure = failure.cause}); },
                .wanted_again = [this] { return std::exchange(wanted_again_, false); }}));
}

base::Task<> FolderSource::list_once(std::function<void(const base::Json&)> each) {
  recall_holdings();
  for (const auto& work : accept(works_in(policy::read_folder(folder_), cluster_, options_, held_))) each(work);
  co_return;
}

}  // namespace source
