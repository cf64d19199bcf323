#include "hub/publisher.hpp"

#include "base/text.hpp"
#include "work/names.hpp"

namespace hub {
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
  if (batch.ns.empty()) return renderer_.bindings();
  if (batch.cluster == nullptr) return [] { return std::optional<Json>(); };
  return renderer_.works(*batch.cluster, policy::published_ids(on_hub), policy::holdings_of(on_hub, options_.set));
}

base::Task<StepResult> Publisher::publish_object(const Batch& batch, Json rendered, policy::HubObjects& on_hub,
                                                 bool writes) {
  Json present = take_from(on_hub, kube::ObjectKey::of(rendered));
  const DecideStep decide = [&](const Json& now) {
    policy::PublishStep step = policy::publish_step(rendered, now, options_.set);
    if (step.action != PublishAction::none) policy::require_storable(step.object);
    return step;
  };
  StepResult result = co_await settle_object(hub_, std::move(present), decide, writes);
  output_.warn(result.step.warnings);
  if (options_.release != nullptr && batch.cluster != nullptr && result.failure.empty())
    options_.release->expect(kube::name_of(*batch.cluster), result.step.object);
  co_return result;
}

base::Task<> Publisher::check() {
  co_await check_batch(bindings_);
  if (whole_fleet_ || !bindings_.stale.empty()) co_await look_beyond_the_sites();
  co_await for_each_site(&Publisher::check_batch, "checking");
  output_.warn(renderer_.warnings());
  if (obstacles_.empty()) co_return;
  base::fail("nothing was written: {}{}", base::shortened(obstacles_, kLongestObstacles),
             prunes_too_much_ ? ". If the input is whole and that is meant, add --allow-mass-prune" : "");
}

void Publisher::add_obstacle(std::string_view cause) {
  if (obstacles_.size() < kLongestObstacles) obstacles_.append(obstacles_.empty() ? "" : ". ").append(cause);
}

base::Task<> Publisher::check_batch(Batch& batch) {
  policy::HubObjects on_hub = co_await read(batch);
  const bool is_site = !batch.ns.empty();
  const auto kept = is_site ? renderer_.kept(policy::holdings_of(on_hub, options_.set)) : policy::KeptWorks();
  const policy::ObjectStream next = render(batch, on_hub);
  policy::PruneCount count;
  while (auto rendered = next()) {
    const auto present = on_hub.find(kube::ObjectKey::of(*rendered));
    Json before =
        present != on_hub.end() && policy::is_held_by(present->second, options_.set) ? present->second : Json();
    policy::PruneCount::Objects wanted = is_site ? policy::objects_in_work(*rendered) : policy::PruneCount::Objects();
    const StepResult result = co_await publish_object(batch, std::move(*rendered), on_hub, false);
    if (!result.failure.empty() && !hub_.link_up()) base::fail("nothing was written: {}", result.failure);
    if (!result.failure.empty()) add_obstacle(result.failure);
    const bool changes = result.step.action != PublishAction::none;
    batch.has_changes |= changes;
    batch.unchanged += changes ? 0 : 1;
    if (const auto ns = kube::namespace_of(result.step.object);
        result.step.action == PublishAction::create && !ns.empty())
      namespaces_.emplace(ns);
    // A site also prunes the manifests that a written Work has dropped.
    if (is_site && changes && !before.is_null()) before = co_await with_objects(std::move(before));
    if (is_site && !before.is_null())
      count.before.merge(changes ? policy::objects_in_work(before) : policy::PruneCount::Objects(wanted));
    count.after.merge(wanted);
  }
  std::erase_if(on_hub, [this](const auto& each) { return !policy::is_held_by(each.second, options_.set); });
  if (is_site) co_return co_await find_stale_works(batch, on_hub, kept, count);
  const auto kept_bindings = renderer_.kept_bindings();
  for (const auto& [key, binding] : on_hub) {
    if (!kept_bindings.contains(key)) batch.stale.push_back(key);
  }
}

base::Task<Json> Publisher::with_objects(Json work) {
  if (!policy::binding_behind(work).name.empty()) co_return work;
  co_return co_await read_whole_object(hub_, work);
}

base::Task<> Publisher::find_stale_works(Batch& batch, const policy::HubObjects& unwanted,
                                         const policy::KeptWorks& kept, policy::PruneCount& count) {
  for (const auto& [key, metadata] : unwanted) {
    const Json work = co_await with_objects(metadata);
    const auto objects = policy::objects_in_work(work);
    const auto reason = kept.find(key.name);
    if (reason != kept.end()) {
      output_.warn({reason->second});
    } else {
      (policy::has_namespace_or_crd(objects) ? batch.stale_last : batch.stale).push_back(key);
    }
    count.before.insert(objects.begin(), objects.end());
    const bool goes = options_.prunes && reason == kept.end() &&
                      policy::prune_step(metadata, options_.set).action == PublishAction::prune;
    if (!goes) count.after.insert(objects.begin(), objects.end());
  }
  const std::string excess = count.excess();
  if (excess.empty() || options_.allows_mass_prune) co_return;
  prunes_too_much_ = true;
  add_obstacle(fmt::format("{} objects of the set {} would be pruned in {}", excess, options_.set, batch.ns));
}

// The set's Works for Clusters that have left are stale. Those of another ring are not, and keep their bindings.
base::Task<> Publisher::look_beyond_the_sites() {
  std::set<std::string, std::less<>> checked;
  for (const Batch& site : sites_) checked.insert(site.ns);
  std::set<std::string> left_behind;
  std::set<kube::ObjectKey> in_use;
  const std::function<void(const Json&)> each = [&](const Json& work) {
    const std::string ns(kube::namespace_of(work));
    if (checked.contains(ns) || !policy::is_held_by(work, options_.set)) return;
    if (whole_fleet_) {
      left_behind.insert(ns);
    } else {
      in_use.insert(policy::binding_behind(work));
    }
  };
  co_await visit_published_works(hub_, each);
  for (const auto& ns : left_behind) sites_.push_back({.ns = ns});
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
  if ((batch.stale.empty() && batch.stale_last.empty()) || has_lost_the_hub()) co_return;
  try {
    policy::HubObjects on_hub = co_await read(batch);
    const std::function<base::Task<bool>()> turn = [&] { return prune_next(batch, on_hub); };
    co_await side_by_side(writers_for(batch), turn);
    batch.stale = std::exchange(batch.stale_last, {});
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
    for (const auto* keys : {&batch.stale, &batch.stale_last}) {
      for (const auto& key : *keys) output_.say(fmt::format("{} is no longer wanted; {}", key.describe(), remark));
    }
  };
  std::ranges::for_each(sites_, list);
  list(bindings_);
}

}  // namespace hub
