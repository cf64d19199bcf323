#include "policy/placement.hpp"

#include <queue>
#include <span>

#include "policy/workload.hpp"
#include "work/keys.hpp"

namespace policy {
namespace {

using Wide = __int128;

[[noreturn]] void refuse_for_capacity(const Part& part, std::string_view feature) {
  part.refuse(fmt::format("{} needs the clusters' free capacity, which only Karmada's scheduler has", feature));
}

bool tolerates(const Json& toleration, const Json& taint) {
  const auto empty_or_equal = [&](std::string_view field) {
    return base::text(toleration, {field}).empty() || base::text(toleration, {field}) == base::text(taint, {field});
  };
  const bool any_value = base::text(toleration, {"operator"}) == "Exists";
  return empty_or_equal("effect") && empty_or_equal("key") &&
         (any_value || base::text(toleration, {"value"}) == base::text(taint, {"value"}));
}

}  // namespace

Counts deal(std::int64_t total, const Counts& weights, bool last_name_first) {
  struct Hand {
    std::string_view name;
    Wide weight;
    std::int64_t dealt;
  };
  const auto goes_after = [&](const Hand& one, const Hand& other) {
    const Wide lead = one.weight * (2 * other.dealt + 1) - other.weight * (2 * one.dealt + 1);
    if (lead != 0) return lead < 0;
    if (one.dealt != other.dealt) return one.dealt > other.dealt;
    return last_name_first ? one.name < other.name : one.name > other.name;
  };
  std::priority_queue<Hand, std::vector<Hand>, decltype(goes_after)> hands(goes_after);
  Wide all_weight = 0;
  for (const auto& [name, weight] : weights) all_weight += weight;
  std::int64_t left = total;
  for (const auto& [name, weight] : weights) {
    if (weight == 0) continue;
    // No share ends below this, so only a few replicas for each cluster are dealt singly, however many there are.
    const Wide sure = std::max<Wide>(0, Wide{weight} * (total - std::ssize(weights)) / all_weight - 1);
    hands.push({name, weight, static_cast<std::int64_t>(sure)});
    left -= static_cast<std::int64_t>(sure);
  }
  for (; left > 0 && !hands.empty(); --left) {
    Hand next = hands.top();
    hands.pop();
    ++next.dealt;
    hands.push(next);
  }
  Counts shares;
  for (; !hands.empty(); hands.pop()) shares.emplace(hands.top().name, hands.top().dealt);
  return shares;
}

Placement::Placement(const Part& placement, const Fleet& fleet, Warnings& warnings)
    : tolerations_(base::items(placement.value(), {"clusterTolerations"})), only_(fleet.only) {
  if (placement["spreadConstraints"].has_items()) {
    refuse_for_capacity(placement["spreadConstraints"], "spreadConstraints");
  }
  for (const auto& toleration : placement["clusterTolerations"].items()) {
    const auto operation = toleration["operator"].text();
    if (!operation.empty() && operation != "Equal" && operation != "Exists") {
      toleration["operator"].refuse("must be one of Equal, Exists");
    }
  }
  read_terms(placement);
  read_division(placement["replicaScheduling"]);

  std::vector<const Json*> clusters;
  // Only here does what one cluster gets depend on which others there are.
  const bool others_matter = divides_ || terms_.size() > 1;
  const bool alone = !only_.empty() && !others_matter && terms_[0].name.empty();
  for (const auto& cluster : std::span(fleet.clusters).first(alone ? 1 : fleet.clusters.size())) {
    clusters.push_back(&cluster);
  }
  const auto unknown = others_matter ? named_but_unknown(fleet) : std::vector<Json>();
  if (!fleet.complete && others_matter) {
    for (const auto& cluster : unknown) clusters.push_back(&cluster);
    warnings.push_back(placement.say(
        "depends on which clusters there are; with no Cluster objects given, this one and those named here count"));
  } else if (!unknown.empty()) {
    warnings.push_back(placement.say(fmt::format("names {}, but there is no such Cluster", kube::name_of(unknown[0]))));
  }
  choose_among(clusters);
  const auto fits = [this](const Json& cluster) {
    return terms_[0].affinity.fits(cluster) && untolerated_taint(cluster).empty();
  };
  fits_no_cluster_ =
      fleet.complete && !fleet.clusters.empty() && chosen_.empty() && std::ranges::none_of(fleet.clusters, fits);
}

void Placement::read_terms(const Part& placement) {
  const Part terms = placement["clusterAffinities"];
  if (!terms.has_items()) return terms_.push_back({"", ClusterAffinity(placement["clusterAffinity"])});
  if (placement["clusterAffinity"].given()) terms.refuse("cannot be used together with clusterAffinity");
  for (const auto& term : terms.items()) {
    if (term["overflowAffinities"].has_items()) refuse_for_capacity(term["overflowAffinities"], "overflowAffinities");
    const Part name = term["affinityName"];
    if (name.text().size() > 32 || !kube::is_label_key(name.text())) {
      name.refuse("must be a name like a label's key, of at most 32 characters");
    }
    if (std::ranges::find(terms_, name.text(), &Term::name) != terms_.end()) name.refuse("is used twice");
    terms_.push_back({std::string(name.text()), ClusterAffinity(term)});
  }
}

void Placement::read_division(const Part& scheduling) {
  const Part preference = scheduling["replicaDivisionPreference"];
  if (preference.text() == "Aggregated") refuse_for_capacity(preference, "Aggregated");
  const Part weights = scheduling["weightPreference"];
  if (weights["dynamicWeight"].given()) refuse_for_capacity(weights["dynamicWeight"], "dynamicWeight");
  divides_ = scheduling["replicaSchedulingType"].text() == "Divided";
  for (const auto& entry : weights["staticWeightList"].items()) {
    const auto weight = base::integer(entry.value(), {"weight"});
    if (weight < 1) entry["weight"].refuse("must be at least 1");
    weights_.push_back({ClusterAffinity(entry["targetCluster"]), weight});
  }
}

std::vector<Json> Placement::named_but_unknown(const Fleet& fleet) const {
  std::set<std::string_view> names;
  for (const auto& term : terms_) names.insert(term.affinity.names().begin(), term.affinity.names().end());
  for (const auto& entry : weights_) names.insert(entry.affinity.names().begin(), entry.affinity.names().end());
  for (const auto& cluster : fleet.clusters) names.erase(kube::name_of(cluster));
  std::vector<Json> unknown;
  unknown.reserve(names.size());
  for (const auto name : names) unknown.push_back(kube::new_object(work::kClusterApiVersion, "Cluster", "", name));
  return unknown;
}

std::string Placement::untolerated_taint(const Json& cluster) const {
  for (const auto& taint : base::items(cluster, {"spec", "taints"})) {
    const auto effect = base::text(taint, {"effect"});
    if (effect != "NoSchedule" && effect != "NoExecute") continue;
    if (std::ranges::any_of(tolerations_, [&](const Json& toleration) { return tolerates(toleration, taint); }))
      continue;
    return fmt::format("its taint {}:{} is not tolerated", base::text(taint, {"key"}), effect);
  }
  return "";
}

void Placement::choose_among(const std::vector<const Json*>& clusters) {
  for (std::size_t term = 0; term < terms_.size() && chosen_.empty(); ++term) {
    term_in_use_ = term;
    for (const Json* cluster : clusters) {
      if (!terms_[term].affinity.fits(*cluster) || !untolerated_taint(*cluster).empty()) continue;
      std::int64_t largest = 0;
      for (const auto& [affinity, weight] : weights_) {
        if (weight > largest && affinity.fits(*cluster)) largest = weight;
      }
      chosen_.emplace(kube::name_of(*cluster), largest);
    }
  }
  if (std::ranges::all_of(chosen_, [](const auto& entry) { return entry.second == 0; })) {
    for (auto& [name, weight] : chosen_) weight = 1;
  }
}

std::string_view Placement::why_nowhere(const Source& source) const {
  if (replicas_of(source) == 0 && !replica_requirements(source.object).is_null())
    return "it has 0 replicas, and its pods ask for resources or for certain nodes";
  return fits_no_cluster_ ? "no Cluster fits the placement of its policy" : "";
}

Shares Placement::share_out(const Source& source) const {
  if (!why_nowhere(source).empty()) return {};
  const auto replicas = replicas_of(source);
  if (!divides_ || replicas.value_or(0) <= 0) {
    Shares shares;
    const auto [first, last] = only_.empty() ? std::pair(chosen_.begin(), chosen_.end()) : chosen_.equal_range(only_);
    for (auto each = first; each != last; ++each) shares.replicas.emplace(each->first, replicas.value_or(0));
    return shares;
  }
  const bool is_job = kube::kind_of(source.object) == "Job";
  // Varying the tie-break keeps the odd replicas of many workloads from piling up in one cluster.
  const std::tuple task(replicas.value_or(0), is_job ? base::integer(source.object, {"spec", "completions"}, -1) : -1,
                        base::hash_text(source.title()) % 2 == 1);
  const auto [division, fresh] = divisions_.try_emplace(task);
  if (fresh) division->second = divide(get<0>(task), get<1>(task), get<2>(task));
  return division->second;
}

Shares Placement::divide(std::int64_t replicas, std::int64_t completions, bool last_name_first) const {
  Shares shares{.replicas = deal(replicas, chosen_, last_name_first), .divided = true};
  std::erase_if(shares.replicas, [](const auto& share) { return share.second == 0; });
  if (completions >= 0) shares.completions = deal(completions, shares.replicas, last_name_first);
  for (Counts* counts : {&shares.replicas, &shares.completions}) {
    std::erase_if(*counts, [this](const auto& share) { return !only_.empty() && share.first != only_; });
  }
  return shares;
}

std::string Placement::why_left_out(const Json& cluster) const {
  const Term& term = terms_[term_in_use_];
  if (auto why = term.affinity.why_not(cluster); !why.empty()) {
    if (term.name.empty()) return why;
    return fmt::format("{} of {}, the {}", why, term.name, chosen_.empty() ? "last term" : "first term with a cluster");
  }
  if (auto why = untolerated_taint(cluster); !why.empty()) return why;
  const auto entry = chosen_.find(kube::name_of(cluster));
  if (divides_ && entry != chosen_.end() && entry->second == 0) return "it has no weight in staticWeightList";
  return "its share of the replicas is 0";
}

}  // namespace policy
