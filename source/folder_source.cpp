#include "source/folder_source.hpp"

#include "base/log.hpp"
#include "work/keys.hpp"
#include "work/stamp.hpp"

namespace source {

policy::Rendering works_in(const policy::FolderRead& folder, const base::Json& cluster,
                           const policy::RenderOptions& options) {
  policy::Rendering rendering = policy::render_for_agent(folder, cluster, options);
  for (const auto& warning : rendering.warnings) base::log::warn("check the directory", {{"cause", warning}});
  for (base::Json& work : rendering.works) {
    const std::string id(kube::label(work, work::kPermanentId));
    work::drop_server_fields(work);
    base::ensure(work, {"metadata", "uid"}) = id;
  }
  return rendering;
}

void FolderSource::follow(Handlers all) {
  const kube::WatchHandlers& handlers = all.watch;
  const auto tell = [this, handlers](const policy::Rendering& rendering) {
    labelled_(base::fields(rendering.cluster, {"metadata", "labels"}));
    handlers.list_started();
    for (const auto& work : rendering.works) handlers.changed(kube::Change::listed, work);
    handlers.list_finished();
    handlers.current(true);
  };
  const auto digest = [this, tell](const policy::FolderRead& read) {
    return [tell, rendering = works_in(read, cluster_, options_)] { tell(rendering); };
  };
  base::spawn(follow_folder(
      folder_, {.digest = digest,
                .failed = [handlers](const FolderFailure& failure) { handlers.failed({.failure = failure.cause}); },
                .wanted_again = [this] { return std::exchange(wanted_again_, false); }}));
}

base::Task<> FolderSource::list_once(std::function<void(const base::Json&)> each) {
  const policy::Rendering rendering = works_in(policy::read_folder(folder_), cluster_, options_);
  labelled_(base::fields(rendering.cluster, {"metadata", "labels"}));
  for (const auto& work : rendering.works) each(work);
  co_return;
}

}  // namespace source
