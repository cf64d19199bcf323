#include "agent/site.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "work/keys.hpp"

namespace agent {
namespace {

using base::Json;

constexpr std::string_view kStoredOverrides = "overrides";
constexpr std::string_view kStoredClusterLabels = "clusterLabels";

std::string packed_files(const policy::FolderRead& read) {
  base::Object files;
  // As base64, since a file may be saved in an encoding that JSON cannot hold.
  for (const auto& file : read.files) files[base::to_base64(file.path)] = base::to_base64(file.text);
  return base::to_json(std::move(files));
}

policy::FolderRead unpacked_files(const Json& files) {
  policy::FolderRead read;
  for (const auto& file : base::fields(files)) {
    read.files.push_back(
        {base::from_base64(file.key()).value_or(""), base::from_base64(base::text(file.value())).value_or("")});
  }
  return read;
}

}  // namespace

Json own_cluster(const config::Settings& settings, const base::Object& labels) {
  const auto& own = settings.cluster;
  Json cluster = kube::new_object(work::kClusterApiVersion, "Cluster", "", own.name);
  if (!labels.empty()) base::ensure(cluster, {"metadata", "labels"}) = labels;
  if (!own.provider.empty()) base::ensure(cluster, {"spec", "provider"}) = own.provider;
  if (!own.region.empty()) base::ensure(cluster, {"spec", "region"}) = own.region;
  if (!own.zones.empty()) base::ensure(cluster, {"spec", "zones"}) = base::Array(own.zones.begin(), own.zones.end());
  return cluster;
}

policy::Rendering works_in(const policy::FolderRead& folder, const config::Settings& settings) {
  policy::Rendering rendering = policy::render_for_agent(folder, own_cluster(settings));
  for (const auto& warning : rendering.warnings) base::log::warn("check the directory", {{"cause", warning}});
  for (Json& work : rendering.works) {
    const std::string id(kube::label(work, work::kPermanentId));
    work::drop_server_fields(work);
    base::ensure(work, {"metadata", "uid"}) = id;
  }
  return rendering;
}

base::Task<> LocalOverrides::follow(std::function<void()> changed) {
  changed_ = std::move(changed);
  return source::follow_folder(
      settings_.overrides, {.digest = [this](const policy::FolderRead& read) { return [this, read] { accept(read); }; },
                            .failed = [this](const source::FolderFailure& failure) { fall_back(failure); },
                            .wanted_again = [this] { return std::exchange(wanted_again_, false); }});
}

void LocalOverrides::read_once() {
  try {
    if (!settings_.overrides.empty()) accept(policy::read_folder(settings_.overrides));
  } catch (const base::Error& error) {
    base::log::warn("the overrides cannot be used; their last good content stays in force", {{"cause", error.what()}});
    fall_back({.cause = error.what(), .unused = policy::is_there_but_unused(settings_.overrides)});
  }
}

void LocalOverrides::set_cluster_labels(const base::Object& labels) {
  std::string text = base::to_json(labels);
  if (settings_.overrides.empty() || text == store_.value(kStoredClusterLabels)) return;
  store_.set_value(kStoredClusterLabels, std::move(text));
  if (const Json stored = store_.json(kStoredOverrides); overrides_ && !stored.is_null())
    accept(unpacked_files(stored));
}

Json LocalOverrides::cluster() const { return own_cluster(settings_, base::fields(store_.json(kStoredClusterLabels))); }

void LocalOverrides::accept(const policy::FolderRead& read) {
  overrides_ = policy::SiteOverrides::from(read, cluster());
  if (std::string text = packed_files(read); text != store_.value(kStoredOverrides)) {
    store_.set_value(kStoredOverrides, std::move(text));
    store_.commit();
  }
  if (changed_) changed_();
}

void LocalOverrides::fall_back(const source::FolderFailure& failure) {
  if (overrides_) return;
  try {
    if (const Json stored = store_.json(kStoredOverrides); !stored.is_null()) return accept(unpacked_files(stored));
  } catch (const base::Error& error) {
    base::log::warn("the stored overrides cannot be used", {{"cause", error.what()}});
  }
  if (failure.unused) overrides_.emplace();
  if ((std::exchange(failure_, failure.cause) != failure.cause || overrides_) && changed_) changed_();
}

apply::Customize LocalOverrides::customization() const {
  if (overrides_) return [rules = *overrides_](Json& manifest) { rules.apply(manifest); };
  if (failure_.empty()) return nullptr;
  // Applying without them would undo them in everything that runs.
  return [cause = failure_](Json&) { base::fail("the site's overrides cannot be read: {}", cause); };
}

}  // namespace agent
