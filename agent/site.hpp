#pragma once

#include "apply/manifest.hpp"
#include "config/settings.hpp"
#include "policy/render.hpp"
#include "policy/site_overrides.hpp"
#include "source/folder_follower.hpp"
#include "store/store.hpp"

// What a site's own folders say.
namespace agent {

// The Cluster that policies see: the settings, and any labels that the hub has given it.
base::Json own_cluster(const config::Settings& settings, const base::Object& labels = {});

// The Works of the `directory`, each with its id as its UID. Logs warnings, and throws base::Error.
policy::Rendering works_in(const policy::FolderRead& folder, const config::Settings& settings);

// The `overrides` folder's last good content, which is stored so that it also outlasts a restart.
class LocalOverrides {
 public:
  LocalOverrides(const config::Settings& settings, store::Store& store) : settings_(settings), store_(store) {}

  // Calls `changed` after the first verdict on the folder, and after each change. Never returns.
  base::Task<> follow(std::function<void()> changed);
  // In place of follow(), for a command.
  void read_once();
  void set_cluster_labels(const base::Object& labels);
  // After the store has lost its content.
  void store_again() { wanted_again_ = true; }

  [[nodiscard]] apply::Customize customization() const;

 private:
  [[nodiscard]] base::Json cluster() const;
  void accept(const policy::FolderRead& read);
  void fall_back(const source::FolderFailure& failure);

  const config::Settings& settings_;
  store::Store& store_;
  std::function<void()> changed_;
  std::optional<policy::SiteOverrides> overrides_;
  // Why there are none, although there may be meant to be.
  std::string failure_;
  bool wanted_again_ = false;
};

}  // namespace agent
