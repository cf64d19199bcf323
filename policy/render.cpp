#include "policy/render.hpp"

#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/mistakes.hpp"
#include "policy/ordering.hpp"
#include "policy/value_use.hpp"
#include "policy/workload.hpp"
#include "policy/works.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace policy {
namespace {

KnownIds with_written_ids(KnownIds known, const Input& input) {
  for (const auto& binding : input.bindings) {
    const auto id = kube::label(binding.object, id_label(kube::kind_of(binding.object)));
    if (!id.empty()) known.emplace(kube::ObjectKey::of(binding.object), id);
  }
  return known;
}

// Null if there is none.
const Source* template_with_key(const Input& input, const kube::ObjectKey& key) {
  const auto key_of = [](const Source& source) { return kube::ObjectKey::of(source.object); };
  const auto found = std::ranges::lower_bound(input.templates, key, {}, key_of);
  return found != input.templates.end() && key_of(*found) == key ? &*found : nullptr;
}

// With what their pods refer to, or a new version of a workload would arrive without its new ConfigMap.
std::set<const Source*> residents_among(const Input& input, const Holdings& held) {
  std::set<const Source*> residents;
  for (const auto& source : input.templates) {
    if (held.work_of(source).empty()) continue;
    residents.insert(&source);
    for (const auto& key : dependencies_of(source.object)) residents.insert(template_with_key(input, key));
  }
  residents.erase(nullptr);
  return residents;
}

// The templates and written Works that no cluster is known to get.
std::vector<const Source*> find_stranded(const Input& input, const std::vector<Binding>& bindings, const Fleet& fleet) {
  const auto is_stranded = [&](const Binding& binding) {
    if (fleet.clusters.empty()) return true;
    if (binding.policy == nullptr && binding.required_by.empty()) return !binding.automatic && !binding.unclaimed;
    if (binding.policy == nullptr) return false;
    const Placement& placement = binding.policy->placement;
    if (fleet.complete) return placement.fits_no_cluster(*binding.source);
    // Without a list of the clusters, the name of another cannot be told from a mistyped one.
    return !binding.reaches(fleet.only) && !placement.excludes(fleet.only);
  };
  std::vector<const Source*> stranded;
  for (const auto& binding : bindings) {
    if (is_stranded(binding)) stranded.push_back(binding.source);
  }
  std::set<std::string, std::less<>> spaces;
  for (const auto& cluster : fleet.clusters) spaces.insert(work::execution_space(kube::name_of(cluster)));
  for (const auto& written : input.works) {
    const auto ns = kube::namespace_of(written.object);
    if (ns.empty() ? spaces.empty() : !spaces.contains(ns)) stranded.push_back(&written);
  }
  return stranded;
}

// How far the rendering of one cluster's Works has come.
struct Cursor {
  const Json& cluster;
  KnownIds known;
  Holdings held;
  Explanation* explanation = nullptr;
  // An agent reports a mistyped annotation or a cycle on the Work, and goes on with the others.
  bool for_agent = false;
  std::size_t next_binding = 0;
  std::size_t next_written = 0;
  WorkChecker checker;
  OrderChecker order;

  Json checked(const Source& source, Json made) {
    order.add(source, made);
    return checker.checked(source, std::move(made));
  }
};

}  // namespace

class Renderer {
 public:
  Renderer(const Input& input, const Fleet& fleet, KnownIds known, const RenderOptions& options)
      : input_(input),
        strict_(options.strict),
        warnings_(input.warnings),
        propagations_(input, fleet, warnings_),
        overrides_(input.overrides, Author::fleet),
        bindings_(bind_templates(input, propagations_, fleet, with_written_ids(std::move(known), input), options)),
        stranded_(find_stranded(input, bindings_, fleet)),
        lists_clusters_(fleet.complete),
        hidden_(values_for_secrets(input, bindings_)) {
    check_use_of_values(input, bindings_, warnings_);
    if (auto unknown = fleet.complete ? unknown_sites(input, fleet.clusters) : ""; !unknown.empty())
      warn_of_loss(std::move(unknown));
    refuse_selectors_in_the_wrong_case(input);
    if (options.propagate_all) refuse_idle_selectors(propagations_.idle_selectors(input.templates));
  }

  [[nodiscard]] const std::vector<const Source*>& stranded() const { return stranded_; }

  [[nodiscard]] KeptWorks kept(const Holdings& held) const {
    KeptWorks kept;
    const auto keep = [&](const Source& source, std::string_view cause) {
      std::string name = held.work_of(source);
      if (name.empty()) return false;
      kept.emplace(
          std::move(name),
          source.say("", fmt::format("is neither pruned nor updated, since {}; to prune it, take it out of the input",
                                     cause)));
      return true;
    };
    for (const Source* source : stranded_) {
      if (!keep(*source, lists_clusters_ ? "it goes to no cluster" : "it goes to no Cluster that the input lists"))
        continue;
      // Whether they followed it by propagateDeps cannot be told once its policy is lost.
      for (const auto& key : dependencies_of(source->object)) {
        if (const Source* needed = template_with_key(input_, key))
          keep(*needed, source->title() + " stays and uses it");
      }
    }
    return kept;
  }

  [[nodiscard]] KeptWorks kept_for_being_held(const Json& cluster, const Holdings& held) const {
    KeptWorks works = kept(held);
    const bool is_tainted = has_no_schedule_taint(cluster);
    for (const Binding& binding : bindings_) {
      if (binding.reaches(kube::name_of(cluster))) continue;
      std::string name = held.work_of(*binding.source);
      if (name.empty() || !(is_tainted || binding.stays_at_zero(kube::name_of(cluster), held))) continue;
      works.insert_or_assign(
          std::move(name),
          binding.source->say("", is_tainted ? "stays where it is, since a NoSchedule taint evicts nothing"
                                             : "stays where it is, although its share of the replicas is 0"));
    }
    return works;
  }

  [[nodiscard]] const std::vector<Binding>& bindings() const { return bindings_; }

  std::optional<Json> next_work(Cursor& cursor) {
    const auto name = kube::name_of(cursor.cluster);
    while (cursor.next_binding < bindings_.size()) {
      const Binding& binding = bindings_[cursor.next_binding++];
      if (cursor.explanation != nullptr) cursor.explanation->begin(binding, cursor.cluster);
      if (binding.reaches(name) || binding.stays_at_zero(name, cursor.held))
        return cursor.checked(*binding.source, overridden_work(binding, cursor));
    }
    while (cursor.next_written < input_.works.size()) {
      const Source& source = input_.works[cursor.next_written++];
      const auto ns = kube::namespace_of(source.object);
      const bool ours = ns.empty() || ns == work::execution_space(name);
      if (cursor.explanation != nullptr) cursor.explanation->add_written_work(source, ours);
      if (ours) return cursor.checked(source, written_work_for(source, name, cursor.known));
    }
    check_order(cursor);
    return std::nullopt;
  }

  void choose(const Json& cluster) { chosen_.insert(&cluster); }

  void warn(std::string warning) { warnings_.push_back(std::move(warning)); }
  // Of something that was written to be delivered, and reaches no cluster.
  void warn_of_loss(std::string warning) { (strict_ ? losses_ : warnings_).push_back(std::move(warning)); }

  Warnings finish() {
    warn_of_templates();
    warn_of_policies();
    if (!losses_.empty()) refuse_with(std::move(losses_), "with --strict, every template must go to a cluster");
    warnings_.insert(warnings_.end(), doubts_.begin(), doubts_.end());
    return std::move(warnings_);
  }

 private:
  void check_order(Cursor& cursor) {
    auto [mistakes, doubts] = cursor.order.take_findings();
    if (!mistakes.empty() && !cursor.for_agent) {
      refuse_with(std::move(mistakes), fmt::format("so the Works for the cluster {} would never all be applied",
                                                   base::printable(kube::name_of(cursor.cluster))));
    }
    doubts_.insert(mistakes.begin(), mistakes.end());
    doubts_.insert(doubts.begin(), doubts.end());
  }

  // A template as one cluster gets it, unless there are faults.
  struct Overridden {
    Json manifest;
    std::vector<const Rule*> applied;
    Warnings faults;
  };

  Overridden overridden(const Binding& binding, const Json& cluster, Explanation* explanation) {
    const auto name = kube::name_of(cluster);
    Substitution values(input_.values, hidden_, name, explanation);
    Overridden result{binding.manifest_for(name, values.fill_template(*binding.source, binding.blanks))};
    overrides_.for_each_rule(result.manifest, [&](const Rule& rule) {
      selecting_.insert(&rule.policy());
      if (explanation != nullptr) explanation->add_rule(rule, cluster);
      if (!rule.target.fits(cluster)) return;
      try {
        values.apply(rule, result.manifest);
      } catch (const base::Error& error) {
        base::fail("{} (for the cluster {})", error.what(), base::printable(name));
      }
      result.applied.push_back(&rule);
    });
    result.faults = values.faults();
    return result;
  }

  // The first fault of a value starts a search for all of them, so that a table can be completed in one go.
  [[noreturn]] void refuse_values(const Json& failing, const Warnings& its_faults) {
    SiteFaults faults;
    faults.add(kube::name_of(failing), its_faults);
    chosen_.insert(&failing);
    for (const Json* cluster : chosen_) {
      const auto name = kube::name_of(*cluster);
      for (const auto& binding : bindings_) {
        if (binding.reaches(name)) faults.add(name, overridden(binding, *cluster, nullptr).faults);
      }
    }
    faults.refuse();
  }

  Json overridden_work(const Binding& binding, const Cursor& cursor) {
    const Json& cluster = cursor.cluster;
    Explanation* explanation = cursor.explanation;
    auto [manifest, applied, faults] = overridden(binding, cluster, explanation);
    if (!faults.empty()) refuse_values(cluster, faults);
    const bool had_ttl = !base::at(manifest, {"spec", "ttlSecondsAfterFinished"}).is_null();
    Json made = work_for(binding, kube::name_of(cluster), std::move(manifest), applied, cursor.known);
    const Json& sent = base::items(made, {"spec", "workload", "manifests"})[0];
    if (had_ttl && base::at(sent, {"spec", "ttlSecondsAfterFinished"}).is_null()) without_ttl_.insert(binding.source);
    if (explanation != nullptr) explanation->add_work(made);
    return made;
  }

  void warn_of_templates() {
    for (const auto& binding : bindings_) {
      for (const auto& candidate : binding.candidates) selecting_.insert(candidate.policy->source);
      // An override that selects only what goes to other clusters is not idle.
      overrides_.for_each_rule(binding.source->object, [&](const Rule& rule) { selecting_.insert(&rule.policy()); });
      if (const auto why = why_nowhere(binding); !why.empty())
        warn_of_loss(binding.source->say("", "goes to no cluster: " + why));
      if (without_ttl_.contains(binding.source)) {
        warn(binding.source->say("/spec/ttlSecondsAfterFinished",
                                 "is dropped, as Karmada drops it, so the finished Job stays; only a Job in a Work "
                                 "keeps its TTL"));
      }
    }
    for (const auto& source : input_.works) {
      warn_of_nameless_manifests(source);
      const auto ns = kube::namespace_of(source.object);
      if (ns.empty() || ns.starts_with(work::execution_space(""))) continue;
      warn_of_loss(
          source.say("/metadata/namespace", "goes to no cluster: write karmada-es-<cluster>, or no namespace"));
    }
  }

  void warn_of_nameless_manifests(const Source& written) {
    const auto& manifests = base::items(written.object, {"spec", "workload", "manifests"});
    for (std::size_t i = 0; i < manifests.size(); ++i) {
      const Json& each = manifests[i];
      if (!kube::api_version_of(each).empty() && !kube::kind_of(each).empty() && !kube::name_of(each).empty()) continue;
      warn(written.say(fmt::format("/spec/workload/manifests/{}", i),
                       "will fail: it needs apiVersion, kind and metadata.name"));
    }
  }

  void warn_of_policies() {
    for (const auto* policies : {&input_.propagations, &input_.overrides}) {
      for (const auto& policy : *policies) {
        if (!selecting_.contains(&policy)) warn(policy.say("", "matches no template"));
      }
    }
  }

  const Input& input_;
  bool strict_;
  Warnings warnings_;
  Warnings losses_;
  // Many clusters give the same.
  std::set<std::string> doubts_;
  Propagations propagations_;
  Overrides overrides_;
  std::vector<Binding> bindings_;
  std::vector<const Source*> stranded_;
  bool lists_clusters_;
  ValueNames hidden_;
  std::unordered_set<const Json*> chosen_;
  std::unordered_set<const Source*> selecting_;
  std::unordered_set<const Source*> without_ttl_;
};

namespace {

// Empty if the input lists this cluster, or none. A misspelt name loses it its labels, and all that they select.
std::string absence_from(const Input& input, std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(input.clusters.size());
  for (const auto& cluster : input.clusters) names.push_back(kube::name_of(cluster.object));
  if (names.empty() || std::ranges::find(names, name) != names.end()) return {};
  return fmt::format("the input has no Cluster named {}; it has {}", base::printable(name),
                     base::printable(base::shortened(fmt::to_string(fmt::join(names, ", ")), 300)));
}

Rendering render_one(const Input& input, const Json& cluster, Explanation* explanation, const RenderOptions& options,
                     bool for_agent, const Holdings& held = {}) {
  Fleet fleet{.complete = !input.clusters.empty(), .only = std::string(kube::name_of(cluster))};
  fleet.clusters.push_back(input.completed(cluster));
  for (const auto& other : input.clusters) {
    if (kube::name_of(other.object) != kube::name_of(cluster)) fleet.clusters.push_back(other.object);
  }
  if (has_no_schedule_taint(fleet.clusters[0])) fleet.residents[fleet.only] = residents_among(input, held);
  Renderer renderer(input, fleet, {}, options);
  Rendering rendering{.cluster = fleet.clusters[0]};
  Cursor cursor{.cluster = fleet.clusters[0], .held = held, .explanation = explanation, .for_agent = for_agent};
  while (auto made = renderer.next_work(cursor)) rendering.works.push_back(std::move(*made));
  rendering.warnings = renderer.finish();
  rendering.kept = renderer.kept(held);
  for (const auto& made : rendering.works) rendering.kept.erase(std::string(kube::name_of(made)));
  for (const auto& [name, warning] : rendering.kept) rendering.warnings.push_back(warning);
  if (rendering.works.empty() && rendering.warnings.empty() && input.templates.size() + input.works.size() > 0)
    rendering.warnings.push_back(
        fmt::format("nothing goes to the cluster {}", base::printable(kube::name_of(cluster))));
  return rendering;
}

}  // namespace

Rendering render_for_agent(const FolderRead& folder, const Json& cluster, const RenderOptions& options,
                           const Holdings& held) {
  const Input input = Input::from(folder.files, options.home);
  Rendering rendering = render_one(input, cluster, nullptr, options, true, held);
  if (auto absence = absence_from(input, kube::name_of(cluster)); !absence.empty())
    rendering.warnings.push_back(std::move(absence));
  return rendering;
}

Rendering render_for_cluster(const Input& input, std::string_view name, Explanation* explanation,
                             const RenderOptions& options) {
  if (const auto absence = absence_from(input, name); !absence.empty()) throw base::Error(absence);
  return render_one(input, kube::new_object(work::kClusterApiVersion, "Cluster", "", name), explanation, options,
                    false);
}

HubRenderer::HubRenderer(const Input& input, const std::vector<Json>& clusters, KnownIds known,
                         const RenderOptions& options, const std::map<std::string, Holdings>& held)
    : input_(input) {
  for (const auto& cluster : clusters) fleet_.clusters.push_back(input.completed(cluster));
  for (const auto& [cluster, holdings] : held) fleet_.residents[cluster] = residents_among(input, holdings);
  renderer_ = std::make_unique<Renderer>(input, fleet_, std::move(known), options);
}

HubRenderer::~HubRenderer() = default;

void HubRenderer::choose(const Json& cluster) { renderer_->choose(cluster); }

ObjectStream HubRenderer::bindings() const {
  return [&all = renderer_->bindings(), next = std::size_t{0}]() mutable -> std::optional<Json> {
    while (next < all.size()) {
      if (const Binding& binding = all[next++]; !binding.header.is_null()) return binding.object();
    }
    return std::nullopt;
  };
}

ObjectStream HubRenderer::works(const Json& cluster, KnownIds known, Holdings held) {
  return [this, cursor = Cursor{cluster, std::move(known), std::move(held)}]() mutable {
    return renderer_->next_work(cursor);
  };
}

KeptWorks HubRenderer::kept(const Holdings& held) const { return renderer_->kept(held); }

KeptWorks HubRenderer::kept_for_being_held(const Json& cluster, const Holdings& held) const {
  return renderer_->kept_for_being_held(cluster, held);
}

std::set<kube::ObjectKey> HubRenderer::kept_bindings() const {
  std::set<kube::ObjectKey> keys;
  for (const Source* source : renderer_->stranded())
    keys.insert(kube::ObjectKey::of(binding_header_for(source->object)));
  return keys;
}

Warnings HubRenderer::warnings() {
  std::set<std::string, std::less<>> spaces;
  for (const auto& cluster : fleet_.clusters) spaces.insert(work::execution_space(kube::name_of(cluster)));
  for (const auto& written : input_.clusters) {
    if (spaces.contains(work::execution_space(kube::name_of(written.object)))) continue;
    renderer_->warn(written.say("", "gets nothing: it is not registered on the hub"));
  }
  for (const auto& written : input_.works) {
    const auto ns = kube::namespace_of(written.object);
    if (!ns.starts_with(work::execution_space("")) || spaces.contains(ns)) continue;
    renderer_->warn_of_loss(written.say("", "is left out: its cluster is not registered on the hub"));
  }
  if (spaces.empty()) renderer_->warn_of_loss("the hub has no Cluster yet; publish again once agents run");
  return renderer_->finish();
}

}  // namespace policy
