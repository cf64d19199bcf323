#include "cli/publish_passes.hpp"

#include "base/text.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace cli {
namespace {

using base::Json;
using PublishAction = policy::PublishStep::Action;

constexpr std::size_t kSitesAtOnce = 8;
constexpr std::size_t kWritersAtOneSite = 8;
constexpr std::size_t kLongestObstacles = 4000;

Json take_from(policy::HubObjects& objects, const kube::ObjectKey& key) {
  auto node = objects.extract(key);
  return node.empty() ? Json() : std::move(node.mapped());
}

// The binding that a Work came of. Its name is empty if there is none.
kube::ObjectKey binding_behind(const Json& work) {
  const auto ns = kube::annotation(work, "resourcebinding.karmada.io/namespace");
  const auto name =
      kube::annotation(work, ns.empty() ? "clusterresourcebinding.karmada.io/name" : "resourcebinding.karmada.io/name");
  return kube::ObjectKey::of(kube::new_object(policy::kBindingApiVersion,
                                              ns.empty() ? "ClusterResourceBinding" : "ResourceBinding", ns, name));
}

}  // namespace

Publisher::Publisher(kube::Client& hub, policy::HubRenderer& renderer, const ClusterChoice& choice,
                     PublishOutput& output, Options options)
    : hub_(hub), renderer_(renderer), whole_fleet_(!choice.is_given()), output_(output), options_(std::move(options)) {
  for (const Json& cluster : renderer.clusters()) {
    if (choice.takes(cluster)) sites_.push_back({work::execution_space(kube::name_of(cluster)), &cluster});
  }
  if (choice.is_given() && sites_.empty()) choice.refuse_for_matching_none();
}

base::Task<> Publisher::for_each_site(Pass pass, std::string_view doing) {
  std::size_t next = 0;
  const std::function<base::Task<bool>()> turn = [&] { return next_site(pass, doing, next); };
  co_await side_by_side(kSitesAtOnce, turn);
}

base::Task<bool> Publisher::next_site(Pass pass, std::string_view doing, std::size_t& next) {
  if (next == sites_.size() || has_lost_the_hub()) co_return false;
  Batch& site = sites_[next++];
  output_.show_progress(fmt::format("{} site {} of {}", doing, next, sites_.size()));
  co_await (this->*pass)(site);
  co_return true;
}

std::size_t Publisher::writers_for(const Batch& batch) const {
  return batch.ns.empty() ? kWritersAtOneSite : std::max<std::size_t>(2, kWritersAtOneSite / sites_.size());
}

base::Task<policy::HubObjects> Publisher::read(const Batch& batch) {
  return batch.ns.empty() ? read_hub_bindings(hub_) : read_hub_works(hub_, batch.ns);
}

policy::ObjectStream Publisher::render(const Batch& batch, const policy::HubObjects& on_hub) {
  return batch.ns.empty() ? renderer_.bindings() : renderer_.works(*batch.cluster, policy::published_ids(on_hub));
}

base::Task<StepResult> Publisher::publish_object(const Batch& batch, Json rendered, policy::HubObjects& on_hub,
                                                 bool writes) {
  Json present = take_from(on_hub, kube::ObjectKey::of(rendered));
  const DecideStep decide = [&](const Json& now) { return policy::publish_step(rendered, now, options_.set); };
  StepResult result = co_await settle_object(hub_, std::move(present), decide, writes);
  output_.warn(result.step.warnings);
  if (options_.release != nullptr && batch.cluster != nullptr && result.failure.empty())
    options_.release->expect(kube::name_of(*batch.cluster), result.step.object);
  co_return result;
}

base::Task<> Publisher::check() {
  co_await check_batch(bindings_);
  co_await for_each_site(&Publisher::check_batch, "checking");
  output_.warn(renderer_.warnings());
  if (!obstacles_.empty()) base::fail("nothing was written: {}", base::shortened(obstacles_, kLongestObstacles));
  if (whole_fleet_ || !bindings_.stale.empty()) co_await look_beyond_the_sites();
}

base::Task<> Publisher::check_batch(Batch& batch) {
  policy::HubObjects on_hub = co_await read(batch);
  const policy::ObjectStream next = render(batch, on_hub);
  while (auto rendered = next()) {
    const StepResult result = co_await publish_object(batch, std::move(*rendered), on_hub, false);
    if (!result.failure.empty() && !hub_.link_up()) base::fail("nothing was written: {}", result.failure);
    if (!result.failure.empty() && obstacles_.size() < kLongestObstacles)
      obstacles_ += (obstacles_.empty() ? "" : ". ") + result.failure;
    batch.has_changes |= result.step.action != PublishAction::none;
    batch.unchanged += result.step.action == PublishAction::none ? 1 : 0;
    if (const auto ns = kube::namespace_of(result.step.object);
        result.step.action == PublishAction::create && !ns.empty())
      namespaces_.emplace(ns);
  }
  for (const auto& [key, object] : on_hub) {
    if (policy::is_held_by(object, options_.set)) batch.stale.push_back(key);
  }
}

// The set's Works for Clusters that have left are stale. Those of another ring are not, and keep their bindings.
base::Task<> Publisher::look_beyond_the_sites() {
  std::set<std::string, std::less<>> checked;
  for (const Batch& site : sites_) checked.insert(site.ns);
  std::map<std::string, std::vector<kube::ObjectKey>> left_behind;
  std::set<kube::ObjectKey> in_use;
  const std::function<void(const Json&)> each = [&](const Json& work) {
    const std::string ns(kube::namespace_of(work));
    if (checked.contains(ns) || !policy::is_held_by(work, options_.set)) return;
    if (whole_fleet_) {
      left_behind[ns].push_back(
          kube::ObjectKey::of(kube::new_object(work::kApiVersion, "Work", ns, kube::name_of(work))));
    } else {
      in_use.insert(binding_behind(work));
    }
  };
  co_await visit_published_works(hub_, each);
  for (auto& [ns, stale] : left_behind) sites_.push_back({.ns = ns, .stale = std::move(stale)});
  std::erase_if(bindings_.stale, [&](const kube::ObjectKey& key) { return in_use.contains(key); });
}

base::Task<> Publisher::write() {
  const std::function<base::Task<bool>()> turn = [this] { return make_next_namespace(); };
  co_await side_by_side(kWritersAtOneSite, turn);
  co_await write_batch(bindings_);
  co_await for_each_site(&Publisher::write_batch, "writing");
}

base::Task<bool> Publisher::make_next_namespace() {
  if (namespaces_.empty() || has_lost_the_hub()) co_return false;
  const Json wanted = kube::new_object("v1", "Namespace", "", namespaces_.extract(namespaces_.begin()).value());
  const bool is_missing = co_await lacks_namespace(hub_, std::string(kube::name_of(wanted)));
  if (!is_missing) co_return true;
  const DecideStep decide = [&](const Json& now) {
    return policy::PublishStep{now.is_null() ? PublishAction::create : PublishAction::none, wanted};
  };
  const StepResult result = co_await settle_object(hub_, Json(), decide, !options_.dry_run);
  output_.tell(kube::ObjectKey::of(wanted), PublishAction::create, result.failure);
  co_return true;
}

base::Task<> Publisher::write_batch(Batch& batch) {
  if (!batch.has_changes) co_return output_.count_unchanged(batch.unchanged);
  try {
    policy::HubObjects on_hub = co_await read(batch);
    policy::ObjectStream next = render(batch, on_hub);
    const std::function<base::Task<bool>()> turn = [&] { return write_next(batch, next, on_hub); };
    co_await side_by_side(writers_for(batch), turn);
  } catch (const base::Error& error) {
    output_.fail(fmt::format("{} were not written: {}", batch.ns.empty() ? "the bindings" : "the Works in " + batch.ns,
                             error.what()));
  }
}

base::Task<bool> Publisher::write_next(const Batch& batch, policy::ObjectStream& next, policy::HubObjects& on_hub) {
  std::optional<Json> rendered = next();
  if (!rendered || has_lost_the_hub()) co_return false;
  const auto key = kube::ObjectKey::of(*rendered);
  const StepResult result = co_await publish_object(batch, std::move(*rendered), on_hub, !options_.dry_run);
  output_.tell(key, result.step.action, result.failure);
  co_return true;
}

base::Task<> Publisher::prune() {
  co_await for_each_site(&Publisher::prune_batch, "pruning");
  co_await prune_batch(bindings_);
}

base::Task<> Publisher::prune_batch(Batch& batch) {
  if (batch.stale.empty() || has_lost_the_hub()) co_return;
  try {
    policy::HubObjects on_hub = co_await read(batch);
    const std::function<base::Task<bool>()> turn = [&] { return prune_next(batch, on_hub); };
    co_await side_by_side(writers_for(batch), turn);
  } catch (const base::Error& error) {
    output_.fail(fmt::format("{} were not pruned: {}", batch.ns.empty() ? "the bindings" : "the Works in " + batch.ns,
                             error.what()));
  }
}

base::Task<bool> Publisher::prune_next(Batch& batch, policy::HubObjects& on_hub) {
  if (batch.stale.empty() || has_lost_the_hub()) co_return false;
  const kube::ObjectKey key = std::move(batch.stale.back());
  batch.stale.pop_back();
  const DecideStep decide = [this](const Json& now) { return policy::prune_step(now, options_.set); };
  const StepResult result = co_await settle_object(hub_, take_from(on_hub, key), decide, !options_.dry_run);
  if (!result.failure.empty() || result.step.action == PublishAction::prune) {
    output_.tell(key, PublishAction::prune, result.failure);
  } else if (result.step.action == PublishAction::update) {
    output_.tell(key, PublishAction::update, {}, ": it stays for the other sets that hold the Namespace");
  }
  co_return true;
}

void Publisher::list_stale(std::string_view remark) {
  const auto list = [&](const Batch& batch) {
    for (const auto& key : batch.stale) output_.say(fmt::format("{} is no longer wanted; {}", key.describe(), remark));
  };
  std::ranges::for_each(sites_, list);
  list(bindings_);
}

}  // namespace cli
