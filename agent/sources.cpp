#include "agent/sources.hpp"

#include "source/hub_source.hpp"
#include "work/keys.hpp"

namespace agent {

base::Json own_cluster(const config::Settings& settings) {
  const auto& own = settings.cluster;
  base::Json cluster = kube::new_object(work::kClusterApiVersion, "Cluster", "", own.name);
  if (!own.provider.empty()) base::ensure(cluster, {"spec", "provider"}) = own.provider;
  if (!own.region.empty()) base::ensure(cluster, {"spec", "region"}) = own.region;
  if (!own.zones.empty()) base::ensure(cluster, {"spec", "zones"}) = base::Array(own.zones.begin(), own.zones.end());
  return cluster;
}

policy::RenderOptions render_options(const config::Settings& settings) {
  return {settings.render.propagate_all, settings.render.skipped, settings.render.strict, settings.render.home};
}

source::LocalOverrides local_overrides(const config::Settings& settings, store::Store& store) {
  const auto save = [&store](std::string_view name, std::string text) {
    if (text == store.value(name)) return false;
    store.set_value(name, std::move(text));
    store.commit();
    return true;
  };
  return {settings.overrides,
          own_cluster(settings),
          {.load = [&store](std::string_view name) { return store.json(name); }, .save = save},
          settings.trusts_hub()};
}

std::unique_ptr<source::Source> source_of_works(const config::Settings& settings, kube::Client* hub,
                                                source::LocalOverrides& overrides,
                                                source::FolderSource::StoredWorks stored) {
  // Fewer slots than one kind may hold workers, or a hub that hangs would stop the repairs of that kind.
  if (hub != nullptr)
    return std::make_unique<source::HubSource>(*hub, settings.cluster.name,
                                               std::max(1, settings.sync.concurrency * 3 / 4));
  return std::make_unique<source::FolderSource>(
      settings.directory, own_cluster(settings), render_options(settings),
      [&overrides](const base::Object& labels) { overrides.set_cluster_labels(labels); }, std::move(stored));
}

}  // namespace agent
