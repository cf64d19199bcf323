#pragma once

#include <functional>
#include <string_view>

#include "base/async.hpp"
#include "kube/client.hpp"
#include "policy/publication.hpp"

namespace hub {

// Is told what a dry run would change at each site. By default nobody is.
struct PublishPreview {
  // A whole Work as the hub has it, and as it would be. Either may be null.
  std::function<void(std::string_view site, const base::Json& before, const base::Json& after)> work;
  std::function<void(std::string_view site, std::string_view action, std::string_view object)> note = [](auto...) {};

  [[nodiscard]] bool is_wanted() const { return work != nullptr; }
  // For a step that was planned for a Work. It reads the hub's, and so throws base::Error.
  [[nodiscard]] base::Task<> show(kube::Client& hub, std::string_view site, const policy::PublishStep& step) const;
  // For a merge patch of the site's Cluster.
  void show_labels(std::string_view site, const base::Json& patch) const;
};

}  // namespace hub
