#include "inspect/preview.hpp"

#include "agent/interpreters.hpp"
#include "config/config_error.hpp"
#include "controller/applier.hpp"
#include "controller/gate.hpp"
#include "controller/lists.hpp"
#include "inspect/selection.hpp"
#include "inspect/snapshot.hpp"
#include "inspect/unified_diff.hpp"
#include "work/keys.hpp"

namespace inspect {
namespace {

using base::Json;
using controller::Verb;

std::optional<Preview> preview_of(const std::string& work, const apply::Manifest* manifest,
                                  const controller::Observation& seen) {
  static const std::map<Verb, std::string_view> actions{
      {Verb::create, "create"},  {Verb::update, "update"}, {Verb::adopt, "adopt"},    {Verb::recreate, "recreate"},
      {Verb::detach, "release"}, {Verb::remove, "delete"}, {Verb::block, "delete"},   {Verb::conflict, "conflict"},
      {Verb::fail, "fail"},      {Verb::await, "wait"},    {Verb::orphan, "release"}, {Verb::share, "update"}};
  const auto& [step, is_repair, ours, before] = *seen.result;
  if (!actions.contains(step.verb)) return std::nullopt;
  Preview preview{.work = work, .action = actions.at(step.verb), .cause = step.why};
  preview.object = manifest != nullptr
                       ? manifest->describe()
                       : (before.is_null() ? plan::unpack(step.key) : kube::ObjectKey::of(before)).describe();
  if (step.verb == Verb::block && manifest != nullptr) preview.action = "fail";
  if (step.unblocks || seen.unblocked)
    preview.cause =
        step.unblocks ? "it is in its successor's way, so it is pruned first" : "once what is in its way has gone";
  if (seen.wrote() || step.verb == Verb::share || preview.action == "delete" || preview.action == "release")
    preview.diff = masked_diff(before, preview.action == "delete" ? Json() : seen.live);
  return preview;
}

using Tell = std::function<void(const Preview&)>;

// The agent's own parts, over a dry-run member.
class Rehearsal {
 public:
  Rehearsal(const config::Settings& settings, const apply::Member& member, controller::WorkCache& cache,
            apply::Customize customize)
      : member_(member),
        pauses_(member.client, settings, cache),
        dependencies_(member, cache, nullptr),
        gatekeeper_{settings, member, cache, pauses_, dependencies_, std::move(customize)},
        applier_(member, cache, {settings.deletion_guard.limit, settings.deletion_guard.window}, nullptr) {
    base::run(pauses_.read_once());
    cache.claims.is_paused = [&](const plan::Claimant& work) { return !pauses_.of(*cache.find(work.name)).empty(); };
  }

  // A set goes wave by wave, as far as it would without waiting. What is left is then shown as waiting.
  void rehearse_set(controller::WorkEntry& list, const Tell& each) {
    controller::Lists lists(gatekeeper_, nullptr);
    const auto members = [&] {
      auto all = gatekeeper_.cache.members_of(list);
      std::ranges::sort(all, {}, &controller::WorkEntry::name);
      return all;
    };
    for (bool moved = true; std::exchange(moved, false);) {
      controller::Reconciled unused;
      base::run(lists.lead(list, release::Facts::Source::current, unused, [] { return false; }));
      const auto* rolling = std::get_if<release::Rolling>(&list.in_force);
      for (const auto& entry : members()) {
        const release::Member* member = rolling != nullptr ? release::member_in(rolling->to, entry->name) : nullptr;
        if (member == nullptr || member->wave > rolling->wave || rehearsed_.contains(entry->name)) continue;
        rehearse(*entry, each);
        moved = true;
      }
    }
    for (const auto& entry : members()) rehearse(*entry, each);
  }

  void rehearse(controller::WorkEntry& entry, const Tell& each) {
    if (!rehearsed_.insert(entry.name).second) return;
    controller::leave_set_if_deleted_by_hand(gatekeeper_.cache, entry);
    const Json work = gatekeeper_.cache.work(entry);
    if (work.is_null() ||
        (entry.terminating ? !kube::has_finalizer(work, work::kFinalizer) && entry.set.empty() : entry.suspended))
      return;
    const Json status = gatekeeper_.cache.status(entry);
    base::run(gatekeeper_.look_for_pause(controller::Gatekeeper::unfollowed(entry, status)));
    controller::Reconciled unused;
    controller::Gate gate(gatekeeper_, entry, work, release::Facts::Source::current, unused);
    if (!base::run(gate.evaluate(status, [] { return false; }))) return;

    // First what the agent does now, and then what a hold or a rollback keeps it from doing.
    plan::Revision& revision = gate.revision;
    std::string why = revision.permits.blocked_by.why;
    if (why.empty() && revision.stage == plan::Revision::Stage::rolled_back) why = revision.verdict;
    std::map<std::string, std::vector<std::string>> done;
    const auto tell_now = [&](const Preview& preview) {
      if (!why.empty() && preview.action == "wait") return;
      done[preview.object] = preview.diff;
      each(preview);
    };
    if (!revision.untrusted.empty()) each({entry.name, "Work " + entry.name, "fail", revision.untrusted});
    const bool applies = !revision.only_observes() && run(entry, revision, status, tell_now);
    // A dry run cannot tell that anything would become ready.
    if (gate.list()) gate.conclude({.applied = applies, .readiness = release::Outcome::Readiness::progressing}, false);
    if (why.empty()) return;
    const auto tell_later = [&, fails = !revision.unlanded.mistakes.empty()](Preview preview) {
      if (done.contains(preview.object) && done[preview.object] == preview.diff) return;
      preview.cause =
          fmt::format("{} (then: {}{}{})", why, preview.action, preview.cause.empty() ? "" : ", ", preview.cause);
      preview.action = fails ? "fail" : "wait";
      each(preview);
    };
    gate.lift_holds();
    run(entry, revision, status, tell_later);
  }

 private:
  // Says whether all manifests would be applied.
  bool run(controller::WorkEntry& entry, controller::Revision& revision, const Json& status, const Tell& each) {
    const auto tell = [&](const apply::Manifest* manifest, const controller::Observation& seen) {
      if (const auto preview = preview_of(entry.name, manifest, seen)) each(*preview);
    };
    const auto observed = base::run(applier_.run(
        entry, revision, status, {.interpreter = member_.interpreter, .thorough = true, .retry_dropped_fields = true},
        {.finished = tell}));
    if (!observed || !observed->all_applied()) return false;
    for (const auto& step : observed->waits) each({entry.name, plan::unpack(step.key).describe(), "wait", step.why});
    return true;
  }

  const apply::Member& member_;
  controller::Pauses pauses_;
  controller::Dependencies dependencies_;
  controller::Gatekeeper gatekeeper_;
  controller::Applier applier_;
  std::set<std::string> rehearsed_;
};

void require_usable(const Link& link) {
  if (link.fault == Link::Fault::kubeconfig) config::reject("{}", link.cause);
  if (!link.up()) base::fail("cannot reach the {}: {}", link.name, link.cause);
}

}  // namespace

void preview_all(const config::Settings& settings, std::string_view only, const Tell& each) {
  Links links(settings);
  require_usable(links.member);
  if (links.hub) require_usable(*links.hub);
  Snapshot snapshot(settings, links);
  snapshot.refresh();
  const auto names = works_named(snapshot.cache, only);
  if (names.empty() && !only.empty()) base::fail("no Work or object is named {}", only);

  interpret::Interpreter interpreter;
  agent::InterpreterFeed feed(settings, snapshot.store, interpreter);
  base::run(feed.read_once(links.hub ? &*links.hub->client : nullptr));
  auto overrides = agent::local_overrides(settings, snapshot.store);
  overrides.read_once();

  kube::Discovery discovery(*links.member.client);
  const apply::Member member{.client = *links.member.client,
                             .discovery = discovery,
                             .interpreter = interpreter,
                             .dry_run = true,
                             .field_validation = settings.sync.field_validation,
                             .scope = settings.scope};
  Rehearsal rehearsal(settings, member, snapshot.cache, overrides.customization());
  std::set<std::string> sets_done;
  const auto tell_if_named = [&](const Preview& preview) {
    if (names.contains(preview.work) || names.contains(release::list_work_name(snapshot.cache.find(preview.work)->set)))
      each(preview);
  };
  for (const auto& name : names) {
    controller::WorkEntry& entry = *snapshot.cache.find(name);
    for (const auto& [set, list] : snapshot.cache.lists) {
      const bool concerns = set == entry.set || list->list->member(name) != nullptr;
      if (concerns && sets_done.insert(set).second) rehearsal.rehearse_set(*list, tell_if_named);
    }
    if (!entry.list) rehearsal.rehearse(entry, each);
    if (!member.client.link_up()) base::fail("cannot reach the member: {}", member.client.link_failure());
  }
}

}  // namespace inspect
