#include "agent/interpreters.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "interpret/customization.hpp"
#include "source/folder_follower.hpp"

namespace agent {
namespace {

using base::Json;

constexpr std::string_view kStoredHubRules = "hubInterpreters";
constexpr std::string_view kStoredLocalRules = "localInterpreters";
constexpr base::Duration kTimeForHubRules = std::chrono::seconds(10);

}  // namespace

Json customizations_in(const policy::FolderRead& folder) {
  Json specs = base::Object();
  for (const auto& file : folder.files) {
    // A file that was cut short must not pass for the withdrawal of its rules.
    if (!interpret::read_customizations(file.text, file.path, specs))
      base::fail("no object in {}; to say that there is nothing, write {{kind: List, items: []}}", file.path);
  }
  return specs;
}

InterpreterFeed::InterpreterFeed(const config::Settings& settings, store::Store& store,
                                 interpret::Interpreter& interpreter)
    : settings_(settings), store_(store), interpreter_(interpreter), folder_judged_(settings.customizations.empty()) {
  configuration_.with_priority_class = settings.features.resource_quota_estimate;
  hub_listed_ = !settings.trusts_hub();
  if (takes_hub_rules()) configuration_.hub = store.json(kStoredHubRules);
  if (!settings.customizations.empty()) configuration_.local = store.json(kStoredLocalRules);
  interpreter_.configure(configuration_);
}

void InterpreterFeed::start(Listeners listeners) {
  listeners_ = std::move(listeners);
  listeners_.progressed();
  if (folder_judged_) return;
  const auto judged = [this] {
    if (!std::exchange(folder_judged_, true)) listeners_.progressed();
  };
  const auto digest = [this, judged](const policy::FolderRead& read) {
    return [this, judged, specs = customizations_in(read)] {
      take(configuration_.local, specs);
      judged();
    };
  };
  base::spawn(source::follow_folder(
      settings_.customizations, {.digest = digest, .failed = [judged](const source::FolderFailure&) { judged(); }}));
}

void InterpreterFeed::follow_hub(kube::Client& hub) {
  if (!takes_hub_rules()) return;
  hub_listed_ = false;
  listeners_.progressed();
  hub_rules_.emplace(hub, [this](const Json& rules) {
    take(configuration_.hub, rules);
    hub_listed_ = true;
    listed_.set();
    listeners_.progressed();
  });
}

base::Task<> InterpreterFeed::read_once(kube::Client* hub) {
  try {
    if (!folder_judged_) take(configuration_.local, customizations_in(policy::read_folder(settings_.customizations)));
  } catch (const base::Error& error) {
    base::log::warn("the customizations cannot be used; their last good content stays in force",
                    {{"cause", error.what()}});
  }
  if (hub == nullptr || !takes_hub_rules()) co_return;
  follow_hub(*hub);
  const bool listed = co_await listed_.wait_for(kTimeForHubRules);
  if (!listed) base::log::warn("the hub's interpreters cannot be listed; the stored ones are used");
  hub_rules_.reset();
}

void InterpreterFeed::recall_hub_rules() {
  const Json stored = store_.json(kStoredHubRules);
  if (hub_listed_ || stored.is_null() || !settings_.directory.empty()) return store_again();
  take(configuration_.hub, stored);
  listeners_.progressed();
}

void InterpreterFeed::store_again() {
  if (!configuration_.hub.is_null()) store_.set_value(kStoredHubRules, base::to_json(configuration_.hub));
  if (!configuration_.local.is_null()) store_.set_value(kStoredLocalRules, base::to_json(configuration_.local));
}

bool InterpreterFeed::usable() const { return folder_judged_ && (!takes_hub_rules() || !configuration_.hub.is_null()); }

void InterpreterFeed::take(Json& part, const Json& rules) {
  if (part == rules) return;
  const bool first = part.is_null();
  part = rules;
  store_again();
  store_.commit();
  interpreter_.configure(configuration_);
  if (!first) base::log::info("the interpreters have changed");
  listeners_.changed();
}

}  // namespace agent
