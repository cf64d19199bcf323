#pragma once

#include <string>
#include <vector>

#include "policy/explanation.hpp"
#include "policy/folder.hpp"
#include "policy/input.hpp"
#include "policy/marks.hpp"

// From what a user wrote to Works. Every function throws base::Error, naming the file, line, object and path at fault.
namespace policy {

struct Rendering {
  // Only from render_for_hub().
  std::vector<base::Json> bindings;
  // Each has a permanent id, and no uid.
  std::vector<base::Json> works;
  std::vector<std::string> warnings;
  // The one that was rendered for, with what the input adds to it. Not from render_for_hub().
  base::Json cluster;
};

// `cluster` is the agent's own. The folder's Cluster of that name adds to it, and its others are the rest of the fleet.
Rendering render_for_agent(const FolderRead& folder, const base::Json& cluster);

// If the input has Clusters, `name` must be one of them.
Rendering render_for_cluster(const Input& input, std::string_view name, Explanation* explanation = nullptr);

// For all of a hub's Clusters. The input's Clusters add to them.
Rendering render_for_hub(const Input& input, const std::vector<base::Json>& clusters, KnownIds known);

}  // namespace policy
