#include "source/local_overrides.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace source {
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

base::Task<> LocalOverrides::follow(std::function<void()> changed) {
  changed_ = std::move(changed);
  return follow_folder(folder_,
                       {.digest = [this](const policy::FolderRead& read) { return [this, read] { accept(read); }; },
                        .failed = [this](const FolderFailure& failure) { fall_back(failure); },
                        .wanted_again = [this] { return std::exchange(wanted_again_, false); }});
}

void LocalOverrides::read_once() {
  try {
    if (!folder_.empty()) accept(policy::read_folder(folder_));
  } catch (const base::Error& error) {
    base::log::warn("the overrides cannot be used; their last good content stays in force", {{"cause", error.what()}});
    fall_back({.cause = error.what(), .unused = policy::is_there_but_unused(folder_)});
  }
}

void LocalOverrides::set_cluster_labels(const base::Object& labels) {
  if (!folder_.empty() && storage_.save(kStoredClusterLabels, base::to_json(labels))) recall_cluster_labels();
}

void LocalOverrides::recall_cluster_labels() {
  if (const Json stored = storage_.load(kStoredOverrides); overrides_ && !stored.is_null())
    accept(unpacked_files(stored));
}

void LocalOverrides::accept(const policy::FolderRead& read) {
  if (takes_labels_) base::ensure(cluster_, {"metadata", "labels"}) = base::fields(storage_.load(kStoredClusterLabels));
  overrides_ = policy::SiteOverrides::from(read, cluster_);
  storage_.save(kStoredOverrides, packed_files(read));
  if (changed_) changed_();
}

void LocalOverrides::fall_back(const FolderFailure& failure) {
  if (overrides_) return;
  try {
    if (const Json stored = storage_.load(kStoredOverrides); !stored.is_null()) return accept(unpacked_files(stored));
  } catch (const base::Error& error) {
    base::log::warn("the stored overrides cannot be used", {{"cause", error.what()}});
  }
  if (failure.unused) overrides_.emplace();
  if ((std::exchange(failure_, failure.cause) != failure.cause || overrides_) && changed_) changed_();
}

std::function<std::vector<std::string>(Json&)> LocalOverrides::customization() const {
  if (overrides_) return [rules = *overrides_](Json& manifest) { return rules.apply(manifest); };
  if (failure_.empty()) return nullptr;
  // Applying without them would undo them in everything that runs.
  return [cause = failure_](Json&) -> std::vector<std::string> {
    base::fail("the site's overrides cannot be read: {}", cause);
  };
}

}  // namespace source
