#pragma once

#include <vector>

#include "policy/folder.hpp"
#include "policy/site_values.hpp"
#include "policy/source.hpp"

namespace policy {

// What a user wrote, each list sorted by identity so that nothing depends on files or their order.
// The namespaced and the cluster-wide kind of a policy or binding share a list: only the namespace tells them apart.
struct Input {
  std::vector<Source> templates;
  std::vector<Source> propagations;
  std::vector<Source> overrides;
  std::vector<Source> clusters;
  std::vector<Source> bindings;
  std::vector<Source> works;
  SiteValues values;
  Warnings warnings;

  // Throws base::Error, also if any file holds nothing: an empty List is the way to say so on purpose.
  // `home` is as in RenderOptions.
  static Input from(const std::vector<File>& files, std::string_view home = {});

  // Null if there is none.
  [[nodiscard]] const Source* cluster_named(std::string_view name) const;
  // A Cluster known from elsewhere, with what the input's Cluster of that name adds: labels, taints and location.
  [[nodiscard]] Json completed(const Json& cluster) const;
};

}  // namespace policy
