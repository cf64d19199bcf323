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

bool has_no_schedule_taint(const Json& cluster) {
  return std::ranges::any_of(base::items(cluster, {"spec", "taints"}),
                             [](const Json& taint) { return base::text(taint, {"effect"}) == "NoSchedule"; });
}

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
    : fleet_(&fleet), tolerations_(base::items(placement.value(), {"clusterTolerations"})) {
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

  // Only here does what one cluster gets depend on which others there are.
  const bool others_matter = divides_ || terms_.size() > 1;
  alone_ = !fleet.only.empty() && !others_matter && terms_[0].name.empty();
  auto unknown = others_matter ? named_but_unknown(fleet) : std::vector<Json>();
  if (!fleet.complete && others_matter) {
    presumed_ = std::move(unknown);
    warnings.push_back(placement.say(
        "depends on which clusters there are; with no Cluster objects given, this one and those named here count"));
  } else if (!unknown.empty()) {
    warnings.push_back(placement.say(fmt::format("names {}, but there is no such Cluster", kube::name_of(unknown[0]))));
  }
  choices_.emplace(Names(), choose({}));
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

std::string Placement::untolerated_taint(const Json& cluster, bool is_resident) const {
  for (const auto& taint : base::items(cluster, {"spec", "taints"})) {
    const auto effect = base::text(taint, {"effect"});
    if (effect != "NoExecute" && (effect != "NoSchedule" || is_resident)) continue;
    if (std::ranges::any_of(tolerations_, [&](const Json& toleration) { return tolerates(toleration, taint); }))
      continue;
    return fmt::format("its taint {}:{} is not tolerated", base::text(taint, {"key"}), effect);
  }
  return "";
}

Placement::Choice Placement::choose(const Names& resident_in) const {
  Choice choice;
  const auto fits = [&](const Json& cluster) {
    return terms_[choice.term_in_use].affinity.fits(cluster) &&
           untolerated_taint(cluster, resident_in.contains(kube::name_of(cluster))).empty();
  };
  const auto consider = [&](const Json& cluster) {
    if (!fits(cluster)) return;
    std::int64_t largest = 0;
    for (const auto& [affinity, weight] : weights_) {
      if (weight > largest && affinity.fits(cluster)) largest = weight;
    }
    choice.clusters.emplace(kube::name_of(cluster), largest);
  };
  const auto& listed = fleet_->clusters;
  for (std::size_t term = 0; term < terms_.size() && choice.clusters.empty(); ++term) {
    choice.term_in_use = term;
    std::ranges::for_each(std::span(listed).first(alone_ ? 1 : listed.size()), consider);
    std::ranges::for_each(presumed_, consider);
  }
  if (std::ranges::all_of(choice.clusters, [](const auto& entry) { return entry.second == 0; })) {
    for (auto& [name, weight] : choice.clusters) weight = 1;
  }
  choice.fits_no_cluster =
      fleet_->complete && !listed.empty() && choice.clusters.empty() && std::ranges::none_of(listed, fits);
  return choice;
}

Placement::Choice& Placement::choice_for(const Source& source) const {
  Names resident_in;
  for (const auto& [cluster, templates] : fleet_->residents) {
    if (templates.contains(&source)) resident_in.insert(cluster);
  }
  const auto [choice, fresh] = choices_.try_emplace(resident_in);
  if (fresh) choice->second = choose(resident_in);
  return choice->second;
}

bool Placement::has_weight(const Source& source, std::string_view cluster) const {
  const Counts& weights = choice_for(source).clusters;
  const auto found = weights.find(cluster);
  return found != weights.end() && found->second > 0;
}

bool Placement::excludes(std::string_view cluster) const {
  return std::ranges::any_of(terms_, [&](const Term& term) { return term.affinity.excludes(cluster); });
}

Shares Placement::share_out(const Source& source) const {
  Choice& choice = choice_for(source);
  const Counts& chosen = choice.clusters;
  const std::string& only = fleet_->only;
  const auto replicas = replicas_of(source);
  if (divides_ && has_count_by_site(source.object)) {
    source.refuse(fmt::format("/spec/{}", replicas_field(source.object)),
                  "each site has its own count, which cannot be divided; give it a policy whose "
                  "replicaSchedulingType is Duplicated");
  }
  if (!divides_ || replicas.value_or(0) <= 0) {
    Shares shares;
    const auto [first, last] = only.empty() ? std::pair(chosen.begin(), chosen.end()) : chosen.equal_range(only);
    for (auto each = first; each != last; ++each) shares.replicas.emplace(each->first, replicas.value_or(0));
    return shares;
  }
  const bool is_job = kube::kind_of(source.object) == "Job";
  // Varying the tie-break keeps the odd replicas of many workloads from piling up in one cluster.
  const std::tuple task(replicas.value_or(0), is_job ? base::integer(source.object, {"spec", "completions"}, -1) : -1,
                        base::hash_text(source.title()) % 2 == 1);
  const auto [division, fresh] = choice.divisions.try_emplace(task);
  if (fresh) division->second = divide(chosen, get<0>(task), get<1>(task), get<2>(task));
  return division->second;
}

Shares Placement::divide(const Counts& weights, std::int64_t replicas, std::int64_t completions,
                         bool last_name_first) const {
  Shares shares{.replicas = deal(replicas, weights, last_name_first), .divided = true};
  std::erase_if(shares.replicas, [](const auto& share) { return share.second == 0; });
  if (completions >= 0) shares.completions = deal(completions, shares.replicas, last_name_first);
  for (Counts* counts : {&shares.replicas, &shares.completions}) {
    std::erase_if(*counts, [this](const auto& share) { return !fleet_->only.empty() && share.first != fleet_->only; });
  }
  return shares;
}

std::string Placement::why_left_out(const Json& cluster) const {
  const Choice& choice = choices_.at({});
  const Counts& chosen = choice.clusters;
  const Term& term = terms_[choice.term_in_use];
  if (auto why = term.affinity.why_not(cluster); !why.empty()) {
    if (term.name.empty()) return why;
    return fmt::format("{} of {}, the {}", why, term.name, chosen.empty() ? "last term" : "first term with a cluster");
  }
  if (auto why = untolerated_taint(cluster, false); !why.empty()) return why;
  const auto entry = chosen.find(kube::name_of(cluster));
  if (divides_ && entry != chosen.end() && entry->second == 0) return "it has no weight in staticWeightList";
  return "its share of the replicas is 0";
}

}  // namespace policy
