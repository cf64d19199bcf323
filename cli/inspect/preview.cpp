#include "cli/inspect/preview.hpp"

#include "agent/interpreters.hpp"
#include "apply/secrets.hpp"
#include "apply/update.hpp"
#include "base/yaml.hpp"
#include "cli/inspect/snapshot.hpp"
#include "cli/inspect/unified_diff.hpp"
#include "config/config_error.hpp"
#include "controller/applier.hpp"

namespace cli {
namespace {

using base::Json;
using controller::Verb;

std::vector<std::string> masked_diff(Json before, Json after) {
  apply::mask_secrets(before, after);
  const auto shown = [](const Json& object) {
    return object.is_null() ? "" : base::to_yaml(apply::content_of(object));
  };
  return unified_diff(shown(before), shown(after));
}

std::optional<Preview> preview_of(const std::string& work, const apply::Manifest* manifest,
                                  const controller::Observation& seen) {
  static const std::map<Verb, std::string_view> actions{
      {Verb::create, "create"},   {Verb::update, "update"}, {Verb::adopt, "adopt"}, {Verb::recreate, "recreate"},
      {Verb::release, "release"}, {Verb::remove, "delete"}, {Verb::hold, "delete"}, {Verb::conflict, "conflict"},
      {Verb::fail, "fail"},       {Verb::await, "wait"}};
  const auto& [step, is_repair, ours, before] = *seen.result;
  if (!actions.contains(step.verb)) return std::nullopt;
  Preview preview{.work = work, .action = actions.at(step.verb), .cause = step.why};
  preview.object = manifest != nullptr
                       ? manifest->describe()
                       : (before.is_null() ? controller::unpack(step.key) : kube::ObjectKey::of(before)).describe();
  if (step.verb == Verb::hold && manifest != nullptr) preview.action = "fail";
  if (step.verb == Verb::await) preview.cause = "for the finalizers " + step.why;
  if (step.unblocks || seen.unblocked)
    preview.cause =
        step.unblocks ? "it is in its successor's way, so it is pruned first" : "once what is in its way has gone";
  if (seen.wrote() || preview.action == "delete" || preview.action == "release")
    preview.diff = masked_diff(before, preview.action == "delete" ? Json() : seen.live);
  return preview;
}

void rehearse(controller::Applier& applier, Snapshot& snapshot, controller::WorkEntry& entry,
              const apply::Customize& customize, const interpret::Interpreter& interpreter,
              const std::function<void(const Preview&)>& each) {
  auto revision = controller::Revision::of(snapshot.cache.body(entry), customize);
  if (revision.deleting ? !revision.has_finalizer : revision.suspended) return;
  const Json status = snapshot.cache.status(entry);
  const auto tell = [&](const apply::Manifest* manifest, const controller::Observation& seen) {
    if (const auto preview = preview_of(entry.name, manifest, seen)) each(*preview);
  };
  const auto observed = base::run(
      applier.run(entry, revision, status, {.interpreter = interpreter, .thorough = true, .retry_dropped_fields = true},
                  {.finished = tell}));
  if (!observed || !observed->all_applied()) return;
  for (const auto& step : observed->waits)
    each({entry.name, controller::unpack(step.key).describe(), "wait", step.why});
}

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
  auto overrides = agent::local_overrides(settings, snapshot.store);
  overrides.read_once();
  const apply::Customize customize = overrides.customization();

  kube::Discovery discovery(*links.member.client);
  const apply::Member member{.client = *links.member.client,
                             .discovery = discovery,
                             .interpreter = interpreter,
                             .dry_run = true,
                             .field_validation = settings.sync.field_validation};
  controller::Applier applier(member, snapshot.cache, {settings.deletion_guard.limit, settings.deletion_guard.window},
                              nullptr);
  for (const auto& entry : snapshot.sorted()) {
    rehearse(applier, snapshot, *entry, customize, interpreter, each);
    if (!member.client.link_up()) base::fail("cannot reach the member: {}", member.client.link_failure());
  }
}

}  // namespace cli
