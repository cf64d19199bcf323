#include "hub/publisher.hpp"

#include "hub/cluster_labels.hpp"
#include "hub/site_publisher.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace hub {
namespace {

using base::Json;
using PublishAction = policy::PublishStep::Action;

constexpr std::size_t kSitesAtOnce = 8;
constexpr std::size_t kWritersAtOneSite = 8;

}  // namespace

base::Task<> Publisher::prepare(const policy::Input& input, const policy::RenderOptions& rendering,
                                const ClusterChoice& choice) {
  Clusters registered = co_await read_hub_clusters(run_.hub);
  Clusters patches;
  for (auto& [name, cluster] : registered) {
    if (const auto* written = input.cluster_named(name))
      patches[name] = relabel(cluster, written->object, run_.options.set);
  }
  if (run_.options.signs()) {
    render_from_input_alone(input, rendering, registered);
  } else {
    co_await render_from_hub(input, rendering, registered);
  }
  for (const Json& cluster : run_.renderer->clusters()) {
    const std::string name(kube::name_of(cluster));
    if (choice.takes(cluster) && registered.contains(name))
      sites_.push_back({.name = name, .cluster = &cluster, .labels = std::move(patches[name])});
  }
  for (const SitePlan& site : sites_) run_.renderer->choose(*site.cluster);
  if (choice.is_given() && sites_.empty()) choice.refuse_for_matching_none();
  // Only the input may have an empty list signed for a site.
  whole_fleet_ = !choice.is_given() && !run_.options.signs();
  run_.provenance = {.time = base::wall_now(), .message = run_.options.message};
}

base::Task<> Publisher::render_from_hub(const policy::Input& input, const policy::RenderOptions& rendering,
                                        const Clusters& registered) {
  std::vector<Json> clusters;
  std::vector<std::string> tainted;
  for (const auto& [name, cluster] : registered) {
    clusters.push_back(cluster);
    if (policy::has_no_schedule_taint(input.completed(cluster))) tainted.push_back(name);
  }
  const policy::HubObjects bindings = co_await read_hub_bindings(run_.hub);
  const auto held = co_await read_hub_holdings(run_.hub, std::move(tainted), run_.options.set);
  run_.renderer.emplace(input, clusters, policy::published_ids(bindings), rendering, held);
}

void Publisher::render_from_input_alone(const policy::Input& input, const policy::RenderOptions& rendering,
                                        const Clusters& registered) {
  if (input.clusters.empty())
    base::fail(
        "the input has no Cluster; what is signed comes from the input alone, so it must have each site's Cluster and "
        "labels");
  std::vector<Json> clusters;
  for (const auto& written : input.clusters) {
    const auto name = kube::name_of(written.object);
    clusters.push_back(kube::new_object(work::kClusterApiVersion, "Cluster", "", name));
    if (!registered.contains(name))
      run_.output.warn({written.say("", "gets nothing: it is not registered on the hub")});
  }
  for (const auto& [name, cluster] : registered) {
    if (input.cluster_named(name) == nullptr)
      run_.output.warn({fmt::format("the Cluster {} is left as it is: only those in the input are signed for", name)});
  }
  run_.renderer.emplace(input, clusters, policy::KnownIds(), rendering);
}

base::Task<> Publisher::check() {
  co_await settle_bindings(true);
  if (whole_fleet_ || !stale_bindings_.empty()) co_await look_beyond_the_sites();
  co_await for_each_site(true);
  run_.output.warn(run_.renderer->warnings());
  if (run_.obstacles.empty()) co_return;
  base::fail("nothing was written: {}{}", run_.obstacles,
             run_.prunes_too_much ? ". If the input is whole and that is meant, add --allow-mass-prune" : "");
}

base::Task<> Publisher::write() {
  if (!sites_.empty() && std::ranges::all_of(sites_, &SitePlan::signing_failed)) co_return;
  if (!run_.options.dry_run && std::ranges::any_of(sites_, &SitePlan::has_changes))
    run_.provenance.user = co_await read_own_user(run_.hub);
  const std::function<base::Task<bool>()> make = [this] { return make_next_namespace(); };
  co_await side_by_side(kWritersAtOneSite, make);
  if (bindings_change_) {
    co_await settle_bindings(false);
  } else {
    run_.output.count_unchanged(unchanged_bindings_);
  }
  co_await for_each_site(false);
  if (run_.has_lost_the_hub())
    run_.output.fail("gave up on the hub, so some sites may not have the release; publish again");
  // A site that has failed may still have the Works of a stale binding.
  const std::function<base::Task<bool>()> prune = [this] { return prune_next_binding(); };
  if (run_.options.prunes && !run_.output.failed()) co_await side_by_side(kWritersAtOneSite, prune);
  for (const auto& [key, binding] : stale_bindings_) {
    run_.output.say(fmt::format("{} is no longer wanted; {}", key.describe(),
                                run_.options.prunes ? "it stays until all else is written" : "--prune removes it"));
  }
}

base::Task<> Publisher::for_each_site(bool checks) {
  std::size_t next = 0;
  const std::function<base::Task<bool>()> turn = [&] { return next_site(checks, next); };
  co_await side_by_side(kSitesAtOnce, turn);
}

base::Task<bool> Publisher::next_site(bool checks, std::size_t& next) {
  if (next == sites_.size() || run_.has_lost_the_hub()) co_return false;
  SitePlan& site = sites_[next++];
  run_.output.show_progress(fmt::format("{} site {} of {}", checks ? "checking" : "writing", next, sites_.size()));
  SitePublisher publisher(run_, site, std::max<std::size_t>(2, kWritersAtOneSite / sites_.size()));
  if (checks) co_await publisher.check();
  if (checks || site.signing_failed) co_return true;
  if (!site.labels.is_null()) co_await write_labels(site);
  if (site.has_changes) {
    co_await publisher.write();
  } else {
    run_.output.count_unchanged(site.unchanged);
  }
  for (const auto& name : site.unwanted) {
    run_.output.say(
        fmt::format("Work {}/{} is no longer wanted; --prune removes it", work::execution_space(site.name), name));
    run_.options.preview.note(site.name, "keep", fmt::format("Work {} (--prune removes it)", name));
  }
  co_return true;
}

base::Task<> Publisher::write_labels(const SitePlan& site) {
  run_.options.preview.show_labels(site.name, site.labels);
  kube::Reply reply{.code = 200};
  kube::Request request{.method = "PATCH",
                        .path = work::cluster_path(site.name),
                        .body = base::to_json(site.labels),
                        .content_type = kube::media::kMergePatch,
                        .accept = kube::media::kMetadata};
  if (!run_.options.dry_run) reply = co_await send_to_hub(run_.hub, std::move(request));
  // The release does not depend on them, and a publisher need not have this right.
  if (reply.forbidden())
    co_return run_.output.warn(
        {"the labels of the input's Clusters are not written to the hub: that needs the right to patch Clusters"});
  run_.output.tell(kube::ObjectKey::of(*site.cluster), PublishAction::update, reply.ok() ? "" : reply.problem());
}

// The set's Works for Clusters that have left are stale. Those of another ring are not, and keep their bindings.
base::Task<> Publisher::look_beyond_the_sites() {
  const std::string prefix = work::execution_space("");
  std::set<std::string, std::less<>> known;
  for (const SitePlan& site : sites_) known.insert(prefix + site.name);
  const std::function<void(const Json&)> each = [&](const Json& work) {
    const auto ns = kube::namespace_of(work);
    if (known.contains(ns) || !ns.starts_with(prefix) || !policy::is_held_by(work, run_.options.set)) return;
    if (whole_fleet_) {
      known.emplace(ns);
      sites_.push_back({.name = std::string(ns.substr(prefix.size()))});
    } else {
      stale_bindings_.erase(policy::binding_behind(work));
    }
  };
  co_await visit_published_works(run_.hub, !whole_fleet_, each);
}

base::Task<bool> Publisher::make_next_namespace() {
  auto& namespaces = run_.namespaces;
  if (namespaces.empty() || run_.has_lost_the_hub()) co_return false;
  const Json wanted = kube::new_object("v1", "Namespace", "", namespaces.extract(namespaces.begin()).value());
  const bool is_missing = co_await lacks_namespace(run_.hub, std::string(kube::name_of(wanted)));
  if (!is_missing) co_return true;
  const DecideStep decide = [&](const Json& now) {
    return policy::PublishStep{now.is_null() ? PublishAction::create : PublishAction::none, wanted};
  };
  const StepResult result = co_await settle_object(run_.hub, Json(), decide, !run_.options.dry_run);
  run_.tell(kube::ObjectKey::of(wanted), PublishAction::create, result);
  co_return true;
}

base::Task<> Publisher::settle_bindings(bool checks) {
  policy::HubObjects on_hub = co_await read_hub_bindings(run_.hub);
  policy::ObjectStream next = run_.renderer->bindings();
  const std::function<base::Task<bool>()> turn = [&] { return settle_next_binding(checks, next, on_hub); };
  co_await side_by_side(checks ? 1 : kWritersAtOneSite, turn);
  if (!checks) co_return;
  const auto kept = run_.renderer->kept_bindings();
  std::erase_if(on_hub, [&](const auto& each) {
    return kept.contains(each.first) || !policy::is_held_by(each.second, run_.options.set);
  });
  stale_bindings_ = std::move(on_hub);
}

base::Task<bool> Publisher::settle_next_binding(bool checks, policy::ObjectStream& next, policy::HubObjects& on_hub) {
  const std::optional<Json> rendered = next();
  if (!rendered || run_.has_lost_the_hub()) co_return false;
  const auto key = kube::ObjectKey::of(*rendered);
  const DecideStep decide = [&](const Json& now) {
    policy::PublishStep step = policy::publish_step(*rendered, now, run_.options.set);
    if (step.action != PublishAction::none) policy::require_storable(step.object);
    return step;
  };
  const StepResult result =
      co_await settle_object(run_.hub, take_from(on_hub, key), decide, !checks && !run_.options.dry_run);
  if (checks) {
    run_.note_planned(result);
    bindings_change_ |= result.step.action != PublishAction::none;
    unchanged_bindings_ += result.step.action == PublishAction::none ? 1 : 0;
  } else {
    run_.tell(key, result.step.action, result);
  }
  co_return true;
}

base::Task<bool> Publisher::prune_next_binding() {
  if (stale_bindings_.empty() || run_.has_lost_the_hub()) co_return false;
  auto stale = stale_bindings_.extract(stale_bindings_.begin());
  const DecideStep decide = [this](const Json& now) { return policy::prune_step(now, run_.options.set); };
  const StepResult result = co_await settle_object(run_.hub, std::move(stale.mapped()), decide, !run_.options.dry_run);
  if (!result.failure.empty() || result.step.action != PublishAction::none)
    run_.tell(stale.key(), result.failure.empty() ? result.step.action : PublishAction::prune, result);
  co_return true;
}

}  // namespace hub
