#include "cli/inspect/preview.hpp"

#include <set>

#include "agent/interpreters.hpp"
#include "agent/site.hpp"
#include "apply/blockers.hpp"
#include "apply/secrets.hpp"
#include "apply/update.hpp"
#include "apply/withdraw.hpp"
#include "base/yaml.hpp"
#include "cli/inspect/snapshot.hpp"
#include "cli/inspect/unified_diff.hpp"
#include "config/config_error.hpp"
#include "controller/retirement.hpp"
#include "status/work_status.hpp"
#include "work/keys.hpp"

namespace cli {
namespace {

using apply::Outcome;
using base::Json;
using base::Task;

std::vector<std::string> masked_diff(Json before, Json after) {
  apply::mask_secrets(before, after);
  const auto shown = [](const Json& object) {
    return object.is_null() ? "" : base::to_yaml(apply::content_of(object));
  };
  return unified_diff(shown(before), shown(after));
}

class Rehearsal {
 public:
  Rehearsal(const apply::Member& member, Snapshot& snapshot, controller::WorkEntry& record,
            std::function<void(const Preview&)> each)
      : member_(member), cache_(snapshot.cache), store_(snapshot.store), record_(record), each_(std::move(each)) {}

  Task<> run(const apply::Customize& customize) {
    const Json work = cache_.body(record_);
    if (record_.terminating ? !kube::has_finalizer(work, work::kFinalizer) : record_.suspended) co_return;
    owner_ = work::Owner::of(work);
    reported_applied_ = status::is_applied(cache_.status(record_), base::integer(work, {"metadata", "generation"}));
    for (auto& manifest : apply::prepare(work, owner_, customize)) {
      if (controller::InventoryEntry* object = record_.find(controller::pack(manifest.key)))
        object->list_with(manifest.controls);
      if (!record_.terminating) co_await place(manifest);
    }
    if (obstructed_) co_return;
    const bool preserve = base::flag(work, {"spec", "preserveResourcesOnDeletion"});
    for (const auto& key : controller::withdrawal_order(record_, record_.terminating)) {
      if (!record_.find(key)->read_only) co_await let_go(*record_.find(key), preserve);
    }
  }

 private:
  void tell(std::string object, std::string_view action, std::string cause, std::vector<std::string> diff = {}) {
    each_({record_.name, std::move(object), action, std::move(cause), std::move(diff)});
  }

  void tell_obstacle(const apply::Manifest& manifest, std::string_view action, std::string cause) {
    obstructed_ = true;
    tell(manifest.describe(), action, std::move(cause));
  }

  void tell_untried(const apply::Manifest& manifest, std::string_view missing) {
    tell(manifest.describe(), "create", fmt::format("not checked by the server: its {} is yet to be created", missing),
         masked_diff(nullptr, manifest.object));
  }

  [[nodiscard]] bool some_work_defines(const std::string& group) const {
    const auto defines = [suffix = "." + group](const controller::InventoryEntry& each) {
      return each.listed && each.key.ends_with(suffix) &&
             controller::unpack(each.key).kind == "CustomResourceDefinition";
    };
    return std::ranges::any_of(cache_.records(),
                               [&](const auto& entry) { return std::ranges::any_of(entry.second->objects, defines); });
  }

  Task<> place(apply::Manifest& manifest) {
    try {
      if (!manifest.problem.empty()) throw base::Error(manifest.problem);
      const std::string api_version(kube::api_version_of(manifest.object));
      const auto resource = co_await member_.discovery.resolve(api_version, manifest.key.kind);
      if (!resource && some_work_defines(manifest.key.group)) co_return tell_untried(manifest, "CRD");
      if (!resource) base::fail("the member does not serve the kind {} in {}", manifest.key.kind, api_version);
      manifest.fit_scope(*resource);
      const controller::InventoryEntry* object = record_.find(controller::pack(manifest.key));
      apply::Situation situation{.owner = owner_,
                                 .holder_of = [this](const Json& live) { return cache_.holder_of(live, record_); },
                                 .may_delete = [this](const Json&) { return !is_held(); },
                                 .last_holder = cache_.last_holder_of(controller::pack(manifest.key), record_),
                                 .memory = object != nullptr ? object->memory : apply::Memory(),
                                 .reported_applied = reported_applied_,
                                 .retry_dropped_fields = true};
      apply::Result result = co_await apply::converge(member_, *resource, manifest, std::move(situation));
      wanted_uids_.emplace(kube::uid_of(result.live));
      if (result.outcome == Outcome::failed) {
        std::vector<kube::ObjectKey> dropped;
        for (const auto& key : controller::withdrawal_order(record_, false)) dropped.push_back(controller::unpack(key));
        const auto blocker = co_await apply::find_blocker(member_, manifest, result.problem, dropped, owner_);
        if (blocker && blocker->prune_first) {
          co_return tell(manifest.describe(), result.live.is_null() ? "create" : "update", blocker->explanation,
                         masked_diff(result.live, manifest.object));
        }
        if (blocker) result.problem += "; " + blocker->explanation;
      }
      tell_result(manifest, result);
    } catch (const base::Error& error) {
      tell_obstacle(manifest, "fail", error.what());
    }
  }

  void tell_result(const apply::Manifest& manifest, const apply::Result& result) {
    const auto tell_write = [&](std::string_view action) {
      tell(manifest.describe(), action, result.memory.remark, masked_diff(result.before, result.live));
    };
    switch (result.outcome) {
      case Outcome::created:
      case Outcome::recreated:
        return tell_write("create");
      case Outcome::updated:
      case Outcome::repaired:
        return tell_write("update");
      case Outcome::adopted:
        return tell_write("adopt");
      case Outcome::replaced:
        return tell_write("recreate");
      case Outcome::conflict:
        return tell_obstacle(manifest, "conflict", result.problem);
      case Outcome::failed:
        if (!cache_.claimants(controller::pack({.kind = "Namespace", .name = result.missing_namespace})).empty())
          return tell_untried(manifest, "Namespace");
        return tell_obstacle(manifest, "fail", result.problem);
      default:
        return;
    }
  }

  Task<> let_go(const controller::InventoryEntry& object, bool preserve) {
    const apply::Withdrawal withdrawal =
        controller::withdrawal_of(record_, cache_, store_, owner_, preserve, wanted_uids_);
    try {
      const apply::Withdrawn result = co_await apply::withdraw(member_, controller::unpack(object.key), withdrawal);
      const std::string name = kube::ObjectKey::of(result.live).describe();
      if (result.disposal == apply::Disposal::release) {
        tell(name, "release", {}, masked_diff(result.live, result.released));
      } else if (result.disposal == apply::Disposal::remove) {
        std::string cause = is_held() ? "the deletion guard waits for a confirmation" : "";
        if (cause.empty() && !awaited_.empty() && !apply::is_custom(controller::unpack(object.key)))
          cause = fmt::format("once {} has gone", awaited_);
        tell(name, "delete", std::move(cause), masked_diff(result.live, nullptr));
      }
      if (result.lingers && controller::is_awaited(controller::unpack(object.key), record_)) awaited_ = name;
    } catch (const base::Error& error) {
      tell(controller::unpack(object.key).describe(), "fail", error.what());
    }
  }

  bool is_held() {
    const Json status = cache_.status(record_);
    return base::text(status::find_condition(status, status::kDeleted), {"reason"}) == status::kDeletionHeld;
  }

  const apply::Member& member_;
  controller::WorkCache& cache_;
  store::Store& store_;
  controller::WorkEntry& record_;
  std::function<void(const Preview&)> each_;
  work::Owner owner_;
  std::set<std::string> wanted_uids_;
  // Nothing is pruned until every manifest applies.
  bool obstructed_ = false;
  bool reported_applied_ = false;
  std::string awaited_;
};

void require_usable(const Link& link) {
  if (link.fault == Link::Fault::kubeconfig) config::reject("{}", link.cause);
  if (!link.up()) base::fail("cannot reach the {}: {}", link.name, link.cause);
}

}  // namespace

void preview_all(const config::Settings& settings, const std::function<void(const Preview&)>& each) {
  Links links(settings);
  require_usable(links.member);
  if (links.hub) require_usable(*links.hub);
  Snapshot snapshot(settings, links);
  snapshot.refresh();

  interpret::Interpreter interpreter;
  agent::InterpreterFeed feed(settings, snapshot.store, interpreter);
  base::run(feed.read_once(links.hub ? &*links.hub->client : nullptr));
  agent::LocalOverrides site(settings, snapshot.store);
  site.read_once();
  const apply::Customize customize = site.customization();

  kube::Discovery discovery(*links.member.client);
  const apply::Member member{.client = *links.member.client,
                             .discovery = discovery,
                             .interpreter = interpreter,
                             .dry_run = true,
                             .field_validation = settings.sync.field_validation};
  for (const auto& record : snapshot.sorted()) {
    base::run(Rehearsal(member, snapshot, *record, each).run(customize));
    if (!member.client.link_up()) base::fail("cannot reach the member: {}", member.client.link_failure());
  }
}

}  // namespace cli
