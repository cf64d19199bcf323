#include "policy/ordering.hpp"

#include <unordered_map>

#include <boost/algorithm/string/predicate.hpp>

#include "base/error.hpp"
#include "base/json_patch.hpp"
#include "base/text.hpp"
#include "policy/scope.hpp"
#include "work/keys.hpp"

namespace policy {
namespace {

constexpr std::size_t kMostCycleMembersNamed = 20;

// Each waits for the next, and the last for the first. Empty if there is no cycle. In linear time, which matters since
// every site of a fleet is searched.
std::vector<std::size_t> any_cycle(const std::vector<std::vector<std::size_t>>& waits_for) {
  enum class Visit : std::uint8_t { not_yet, on_path, done };
  std::vector<Visit> visits(waits_for.size());
  std::vector<std::size_t> edges_taken(waits_for.size());
  std::vector<std::size_t> path;
  for (std::size_t start = 0; start < waits_for.size(); ++start) {
    for (path.push_back(start); !path.empty();) {
      const std::size_t here = path.back();
      const bool is_exhausted = edges_taken[here] == waits_for[here].size();
      visits[here] = is_exhausted ? Visit::done : Visit::on_path;
      if (is_exhausted) {
        path.pop_back();
        continue;
      }
      const std::size_t next = waits_for[here][edges_taken[here]++];
      if (visits[next] == Visit::on_path) return {std::ranges::find(path, next), path.end()};
      if (visits[next] == Visit::not_yet) path.push_back(next);
    }
  }
  return {};
}

}  // namespace

std::string OrderChecker::Node::pointer_to(std::string_view annotation) const {
  return place + "/metadata/annotations" + base::pointer_step(annotation);
}

void OrderChecker::add(const Source& source, const Json& made) {
  const bool is_written = kube::api_version_of(source.object) == work::kApiVersion;
  const auto& manifests = base::items(made, {"spec", "workload", "manifests"});
  for (std::size_t i = 0; i < manifests.size(); ++i) {
    const Json& manifest = manifests[i];
    Node node{kube::ObjectKey::of(manifest), &source, is_written ? fmt::format("/spec/workload/manifests/{}", i) : ""};
    if (is_written && node.key.ns.empty() && Scopes().is_namespaced(manifest).value_or(false)) node.key.ns = "default";
    const auto reading = [&](std::string_view annotation, const auto& read) {
      try {
        read();
      } catch (const base::Error& error) {
        findings_.mistakes.push_back(base::printable(
            fmt::format("{}: {}: {}", source.where(node.pointer_to(annotation)), node.key.describe(), error.what())));
      }
    };
    reading(work::kDependsOn, [&] { node.dependencies = work::dependencies_of(manifest); });
    reading(work::kRollbackAfter, [&] { work::rollback_after_of(manifest); });
    nodes_.push_back(std::move(node));
  }
}

OrderChecker::Findings OrderChecker::take_findings() {
  if (std::ranges::any_of(nodes_, [](const Node& node) { return !node.dependencies.empty(); })) note_cycle(resolve());
  nodes_.clear();
  return std::exchange(findings_, {});
}

OrderChecker::Edges OrderChecker::resolve() {
  // By namespace and name, since a reference may leave out the group.
  std::unordered_map<std::string, std::vector<std::size_t>> by_name;
  for (std::size_t i = 0; i < nodes_.size(); ++i) by_name[nodes_[i].key.ns + "/" + nodes_[i].key.name].push_back(i);
  Edges waits_for(nodes_.size());
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    for (const auto& dependency : nodes_[i].dependencies) {
      const std::size_t before = waits_for[i].size();
      const Node* near_miss = nullptr;
      for (const auto& ns : {dependency.object.ns, std::string()}) {
        for (const std::size_t other : by_name[ns + "/" + dependency.object.name]) {
          const kube::ObjectKey& key = nodes_[other].key;
          if (dependency.refers_to(key)) waits_for[i].push_back(other);
          if (key.kind != dependency.object.kind && boost::iequals(key.kind, dependency.object.kind))
            near_miss = &nodes_[other];
        }
      }
      if (waits_for[i].size() == before) note_unresolved(nodes_[i], dependency, near_miss);
    }
  }
  return waits_for;
}

void OrderChecker::note_unresolved(const Node& node, const work::Dependency& dependency, const Node* near_miss) {
  const std::string remark =
      near_miss != nullptr
          ? fmt::format("{} differs only in case from the kind of {}", dependency.object.kind,
                        near_miss->key.describe())
          : fmt::format("{} is not among the cluster's Works, so this waits until the site has it from elsewhere",
                        dependency.object.describe());
  (near_miss != nullptr ? findings_.mistakes : findings_.doubts)
      .push_back(node.source->say(node.pointer_to(work::kDependsOn), remark));
}

void OrderChecker::note_cycle(const Edges& waits_for) {
  const auto cycle = any_cycle(waits_for);
  if (cycle.empty()) return;
  const Node& first = nodes_[cycle.front()];
  std::string members;
  for (std::size_t i = 0; i < std::min(cycle.size(), kMostCycleMembersNamed); ++i) {
    const Node& node = nodes_[cycle[i]];
    members +=
        fmt::format("{} ({}) waits for ", node.key.describe(), node.source->where(node.pointer_to(work::kDependsOn)));
  }
  if (cycle.size() > kMostCycleMembersNamed)
    members += fmt::format("{} more, the last of which waits for ", cycle.size() - kMostCycleMembersNamed);
  findings_.mistakes.push_back(base::printable(fmt::format("{}: a dependency cycle: {}{}",
                                                           first.source->where(first.pointer_to(work::kDependsOn)),
                                                           members, first.key.describe())));
}

}  // namespace policy
