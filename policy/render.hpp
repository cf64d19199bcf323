#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policy/explanation.hpp"
#include "policy/folder.hpp"
#include "policy/input.hpp"
#include "policy/marks.hpp"
#include "policy/options.hpp"

// From what a user wrote to Works. Every function throws base::Error, naming the file, line, object and path at fault.
namespace policy {

// The Works that a cluster keeps as they are although the input does not give them, by name, each with the warning
// that says why. Their templates are still in the input and go nowhere, which a mistyped or lost policy also causes.
using KeptWorks = std::map<std::string, std::string, std::less<>>;

struct Rendering {
  // Each has a permanent id, and no uid.
  std::vector<base::Json> works;
  std::vector<std::string> warnings;
  // The one that was rendered for, with what the input adds to it.
  base::Json cluster;
  KeptWorks kept;
};

// `cluster` is the agent's own. The folder's Cluster of that name adds to it, and its others are the rest of the fleet.
Rendering render_for_agent(const FolderRead& folder, const base::Json& cluster, const RenderOptions& options = {},
                           const Holdings& held = {});

// If the input has Clusters, `name` must be one of them.
Rendering render_for_cluster(const Input& input, std::string_view name, Explanation* explanation = nullptr,
                             const RenderOptions& options = {});

// Renders one more object with each call, and gives none after the last.
using ObjectStream = std::function<std::optional<base::Json>()>;

class Renderer;

// Renders for all of a hub's Clusters, one object at a time, so that a fleet's Works are never held together.
// The input must outlive it, and it must outlive its streams.
class HubRenderer {
 public:
  // `known` has the ids of the hub's bindings. `held` is by cluster, and needs only those with a NoSchedule taint.
  HubRenderer(const Input& input, const std::vector<base::Json>& clusters, KnownIds known,
              const RenderOptions& options = {}, const std::map<std::string, Holdings>& held = {});
  ~HubRenderer();

  // With what the input's Clusters add to them.
  [[nodiscard]] const std::vector<base::Json>& clusters() const { return fleet_.clusters; }
  // For one of clusters(). When a value is missing or unfit, works() names every chosen cluster that has such a fault.
  void choose(const base::Json& cluster);
  [[nodiscard]] ObjectStream bindings() const;
  // For one of clusters(). `known` has the ids of its Works.
  ObjectStream works(const base::Json& cluster, KnownIds known, Holdings held = {});
  // It may also name Works that works() gives.
  [[nodiscard]] KeptWorks kept(const Holdings& held) const;
  // For a renderer that was told of no holdings: kept(), and what it would have given the cluster had it been told.
  [[nodiscard]] KeptWorks kept_for_being_held(const base::Json& cluster, const Holdings& held) const;
  // Those of the templates that go nowhere.
  [[nodiscard]] std::set<kube::ObjectKey> kept_bindings() const;
  // Due once, after the Works have been rendered. Throws what `strict` makes of them.
  Warnings warnings();

 private:
  const Input& input_;
  Fleet fleet_;
  std::unique_ptr<Renderer> renderer_;
};

}  // namespace policy
