#pragma once

#include "policy/site_overrides.hpp"
#include "source/folder_follower.hpp"

namespace source {

// The `overrides` folder's last good content, which is stored so that it also outlasts a restart.
class LocalOverrides {
 public:
  struct Storage {
    std::function<base::Json(std::string_view name)> load;
    // Says whether the value has changed.
    std::function<bool(std::string_view name, std::string json)> save;
  };
  // `cluster` is what the policies see, with any labels that it is given later if it `takes_labels`.
  LocalOverrides(std::filesystem::path folder, base::Json cluster, Storage storage, bool takes_labels = true)
      : folder_(std::move(folder)),
        cluster_(std::move(cluster)),
        storage_(std::move(storage)),
        takes_labels_(takes_labels) {}

  // Calls `changed` after the first verdict on the folder, and after each change. Never returns.
  base::Task<> follow(std::function<void()> changed);
  // In place of follow(), for a command.
  void read_once();
  void set_cluster_labels(const base::Object& labels);
  // After the stored labels have changed.
  void recall_cluster_labels();
  // After the store has lost its content.
  void store_again() { wanted_again_ = true; }

  [[nodiscard]] std::function<std::vector<std::string>(base::Json& manifest)> customization() const;

 private:
  void accept(const policy::FolderRead& read);
  void fall_back(const FolderFailure& failure);

  std::filesystem::path folder_;
  base::Json cluster_;
  Storage storage_;
  bool takes_labels_;
  std::function<void()> changed_;
  std::optional<policy::SiteOverrides> overrides_;
  // Why there are none, although there may be meant to be.
  std::string failure_;
  bool wanted_again_ = false;
};

}  // namespace source
