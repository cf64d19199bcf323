#include "policy/matching.hpp"

#include "kube/error.hpp"

namespace policy {
namespace {

kube::Selector selector_at(const Part& label_selector) {
  try {
    return kube::Selector::from(label_selector.value());
  } catch (const kube::Error& error) {
    label_selector.refuse(error.what());
  }
}

bool is_located_in(const Json& cluster, std::string_view key, const kube::Array& places) {
  const auto listed = [&](const Json& place) {
    return !kube::text(place).empty() && std::ranges::find(places, place) != places.end();
  };
  const auto& zones = kube::items(cluster, {"spec", "zones"});
  return key == "zone" && !zones.empty() ? std::ranges::any_of(zones, listed)
                                         : listed(kube::at(cluster, {"spec", key}));
}

std::string type_key(const Json& typed) {
  return std::string(kube::api_version_of(typed)).append(1, '\0').append(kube::kind_of(typed));
}

// An empty type, namespace or name stands for any.
std::string index_key(std::string_view type, std::string_view space, std::string_view name) {
  return std::string(type).append(1, '\n').append(space).append(1, '\n').append(name);
}

}  // namespace

ClusterAffinity::ClusterAffinity(const Part& affinity)
    : labels_(selector_at(affinity["labelSelector"])),
      fields_(kube::items(affinity.value(), {"fieldSelector", "matchExpressions"})) {
  for (const auto& name : kube::items(affinity.value(), {"clusterNames"})) names_.emplace(kube::text(name));
  for (const auto& name : kube::items(affinity.value(), {"exclude"})) excluded_.emplace(kube::text(name));
  for (const auto& expression : affinity["fieldSelector"]["matchExpressions"].items()) {
    const auto key = expression["key"].text();
    if (key != "provider" && key != "region" && key != "zone") {
      expression["key"].refuse("must be one of provider, region, zone");
    }
    const auto operation = expression["operator"].text();
    if (operation != "In" && operation != "NotIn") expression["operator"].refuse("must be one of In, NotIn");
  }
}

std::string ClusterAffinity::why_not(const Json& cluster) const {
  const auto name = kube::name_of(cluster);
  if (excluded_.contains(name)) return "it is in exclude";
  if (!names_.empty() && !names_.contains(name)) return "it is not in clusterNames";
  if (!labels_.matches_labels_of(cluster)) return "its labels do not match labelSelector";
  for (const auto& expression : fields_) {
    const auto key = kube::text(expression, {"key"});
    const bool wanted = kube::text(expression, {"operator"}) == "In";
    if (is_located_in(cluster, key, kube::items(expression, {"values"})) != wanted) {
      return fmt::format("its {} does not match fieldSelector", key);
    }
  }
  return "";
}

void SelectorIndex::add(const Source& policy) {
  const std::size_t number = policies_++;
  const auto reach = kube::namespace_of(policy.object);
  const auto selectors = Part(policy)["spec"]["resourceSelectors"].items();
  if (selectors.empty()) entries_[index_key("", reach, "")].push_back({{number, Exactness::kind}, {}});
  for (const auto& selector : selectors) {
    const auto space = selector["namespace"].text();
    if (!reach.empty() && !space.empty() && space != reach) {
      selector["namespace"].refuse("must be the policy's own namespace, or be left out");
    }
    const auto name = selector["name"].text();
    Entry entry{{number, name.empty() ? Exactness::kind : Exactness::name}, {}};
    if (name.empty() && selector["labelSelector"].given()) {
      entry = {{number, Exactness::labels}, selector_at(selector["labelSelector"])};
    }
    entries_[index_key(type_key(selector.value()), reach.empty() ? space : reach, name)].push_back(std::move(entry));
  }
}

std::vector<Match> SelectorIndex::matches(const Json& object) const {
  if (entries_.empty()) return {};
  const std::string type = type_key(object);
  const auto name = kube::name_of(object);
  std::map<std::size_t, Exactness> best;
  for (const auto space : {kube::namespace_of(object), std::string_view()}) {
    for (const auto& key : {index_key(type, space, name), index_key(type, space, ""), index_key("", space, "")}) {
      const auto found = entries_.find(key);
      if (found == entries_.end()) continue;
      for (const auto& [match, labels] : found->second) {
        if (labels.matches_labels_of(object)) best[match.policy] = std::max(best[match.policy], match.exactness);
      }
    }
  }
  std::vector<Match> all;
  all.reserve(best.size());
  for (const auto& [policy, exactness] : best) all.push_back({policy, exactness});
  return all;
}

}  // namespace policy
