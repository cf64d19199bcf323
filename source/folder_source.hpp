#pragma once

#include "policy/render.hpp"
#include "source/folder_follower.hpp"
#include "source/source.hpp"

namespace source {

// The folder's Works for this Cluster, each with its id as its UID. Logs warnings, and throws base::Error.
policy::Rendering works_in(const policy::FolderRead& folder, const base::Json& cluster,
                           const policy::RenderOptions& options, const policy::Holdings& held = {});

// The Works that a folder of templates and policies yields.
class FolderSource final : public Source {
 public:
  // Shows `visit` each Work that the agent remembers, with its metadata and spec.
  using StoredWorks = std::function<void(const std::function<void(const base::Json&)>& visit)>;

  // `labelled` gets the labels that the folder gives the Cluster, before each list.
  FolderSource(std::filesystem::path folder, base::Json cluster, policy::RenderOptions options,
               std::function<void(const base::Object&)> labelled, StoredWorks stored);

  [[nodiscard]] bool is_folder() const override { return true; }
  void follow(Handlers all) override;
  void relist() override { wanted_again_ = true; }
  base::Task<> list_once(std::function<void(const base::Json&)> each) override;
  base::Task<std::string> write_status(const std::string&, const std::string& version, const base::Json&) override {
    co_return version;
  }
  base::Task<> set_finalizer(const base::Json&, bool) override { co_return; }

 private:
  void recall_holdings();
  // Adds the stored Works that are to be kept and the list, and takes note of what the cluster then has.
  std::vector<base::Json> accept(policy::Rendering rendering);

  std::filesystem::path folder_;
  base::Json cluster_;
  policy::RenderOptions options_;
  std::function<void(const base::Object&)> labelled_;
  StoredWorks stored_;
  // Read by a digest on its thread, and changed only between two digests.
  policy::Holdings held_;
  bool wanted_again_ = false;
};

}  // namespace source
