#include "policy/matching.hpp"

#include "base/error.hpp"

namespace policy {
namespace {

kube::Selector selector_at(const Part& label_selector) {
  try {
    return kube::Selector::from(label_selector.value());
  } catch (const base::Error& error) {
    label_selector.refuse(error.what());
  }
}

bool is_located_in(const Json& cluster, std::string_view key, const base::Array& places) {
  const auto listed = [&](const Json& place) {
    return !base::text(place).empty() && std::ranges::find(places, place) != places.end();
  };
  const auto& zones = base::items(cluster, {"spec", "zones"});
  return key == "zone" && !zones.empty() ? std::ranges::any_of(zones, listed)
                                         : listed(base::at(cluster, {"spec", key}));
}

std::string type_key(const Json& typed) {
  return std::string(kube::api_version_of(typed)).append(1, '\0').append(kube::kind_of(typed));
}

// An empty type, namespace or name stands for any.
std::string index_key(std::string_view type, std::string_view ns, std::string_view name) {
  return std::string(type).append(1, '\n').append(ns).append(1, '\n').append(name);
}

// Each list has labels, as "key=value" or "key", of which a matching object must have one.
std::vector<std::vector<std::string>> needed_labels(const Json& label_selector) {
  std::vector<std::vector<std::string>> needs;
  for (const auto& label : base::fields(label_selector, {"matchLabels"})) {
    needs.push_back({fmt::format("{}={}", std::string_view(label.key()), base::text(label.value()))});
  }
  for (const auto& expression : base::items(label_selector, {"matchExpressions"})) {
    const auto key = base::text(expression, {"key"});
    if (base::text(expression, {"operator"}) == "Exists") needs.push_back({std::string(key)});
    if (base::text(expression, {"operator"}) != "In") continue;
    auto& any = needs.emplace_back();
    for (const auto& value : base::items(expression, {"values"}))
      any.push_back(fmt::format("{}={}", key, base::text(value)));
  }
  return needs;
}

}  // namespace

ClusterAffinity::ClusterAffinity(const Part& affinity)
    : labels_(selector_at(affinity["labelSelector"])),
      fields_(base::items(affinity.value(), {"fieldSelector", "matchExpressions"})) {
  for (const auto& name : base::items(affinity.value(), {"clusterNames"})) names_.emplace(base::text(name));
  for (const auto& name : base::items(affinity.value(), {"exclude"})) excluded_.emplace(base::text(name));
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
    const auto key = base::text(expression, {"key"});
    const bool wanted = base::text(expression, {"operator"}) == "In";
    if (is_located_in(cluster, key, base::items(expression, {"values"})) != wanted) {
      return fmt::format("its {} does not match fieldSelector", key);
    }
  }
  return "";
}

void SelectorIndex::add(const Source& policy) {
  const std::size_t number = policies_++;
  const auto reach = kube::namespace_of(policy.object);
  const auto selectors = Part(policy)["spec"]["resourceSelectors"].items();
  if (selectors.empty()) shelve(index_key("", reach, ""), {{number, Exactness::kind}, {}, Part(policy)}, nullptr);
  for (const auto& selector : selectors) {
    const auto ns = selector["namespace"].text();
    if (!reach.empty() && !ns.empty() && ns != reach) {
      selector["namespace"].refuse("must be the policy's own namespace, or be left out");
    }
    const auto name = selector["name"].text();
    Entry entry{{number, name.empty() ? Exactness::kind : Exactness::name}, {}, selector};
    if (name.empty() && selector["labelSelector"].given()) {
      entry = {{number, Exactness::labels}, selector_at(selector["labelSelector"]), selector};
    }
    shelve(index_key(type_key(selector.value()), reach.empty() ? ns : reach, name), std::move(entry),
           name.empty() ? selector["labelSelector"].value() : Json());
  }
}

void SelectorIndex::shelve(const std::string& key, Entry entry, const Json& label_selector) {
  Shelf& shelf = shelves_[key];
  auto needs = needed_labels(label_selector);
  if (needs.empty()) needs.push_back({""});
  // Under the need that fewest others share, since many policies may want `team=shop` and differ in `app`.
  const auto crowding = [&](const std::vector<std::string>& labels) {
    std::size_t others = 0;
    for (const auto& label : labels) others += shelf[label].size();
    return others;
  };
  for (const auto& label : *std::ranges::min_element(needs, {}, crowding)) shelf[label].push_back(entries_.size());
  entries_.push_back(std::move(entry));
}

void SelectorIndex::for_each_match(const Json& object, const std::function<void(std::size_t)>& visit) const {
  if (entries_.empty()) return;
  const std::string type = type_key(object);
  const auto name = kube::name_of(object);
  std::vector<std::string> labels{""};
  for (const auto& label : base::fields(object, {"metadata", "labels"})) {
    labels.emplace_back(label.key());
    labels.push_back(fmt::format("{}={}", std::string_view(label.key()), base::text(label.value())));
  }
  const auto try_all_on = [&](const Shelf& shelf) {
    for (const auto& label : labels) {
      const auto found = shelf.find(label);
      if (found == shelf.end()) continue;
      for (const std::size_t number : found->second) {
        if (entries_[number].labels.matches_labels_of(object)) visit(number);
      }
    }
  };
  for (const auto ns : {kube::namespace_of(object), std::string_view()}) {
    for (const auto& key : {index_key(type, ns, name), index_key(type, ns, ""), index_key("", ns, "")}) {
      if (const auto shelf = shelves_.find(key); shelf != shelves_.end()) try_all_on(shelf->second);
    }
  }
}

std::vector<Part> SelectorIndex::idle_selectors(const std::vector<Source>& templates) const {
  std::vector<bool> selects(entries_.size());
  for (const auto& source : templates)
    for_each_match(source.object, [&](std::size_t number) { selects[number] = true; });
  std::vector<Part> idle;
  for (std::size_t number = 0; number < entries_.size(); ++number) {
    if (!selects[number]) idle.push_back(entries_[number].written);
  }
  return idle;
}

std::vector<Match> SelectorIndex::matches(const Json& object) const {
  std::map<std::size_t, Exactness> best;
  for_each_match(object, [&](std::size_t number) {
    const Match& match = entries_[number].match;
    best[match.policy] = std::max(best[match.policy], match.exactness);
  });
  std::vector<Match> all;
  all.reserve(best.size());
  for (const auto& [policy, exactness] : best) all.push_back({policy, exactness});
  return all;
}

}  // namespace policy
