#pragma once

#include "apply/pacing.hpp"
#include "base/log.hpp"
#include "base/metrics.hpp"
#include "config/settings.hpp"
#include "controller/hub_works.hpp"
#include "controller/member_watches.hpp"
#include "controller/prerequisites.hpp"
#include "status/events.hpp"

namespace controller {

enum class Mode : std::uint8_t {
  // Nothing is written.
  idle,
  // Stored Works are kept in force, but nothing is judged gone and nothing is reported.
  offline,
  // The list of Works is complete and current.
  online,
};

// Names of values in the store.
inline constexpr std::string_view kRecentRepairs = "repairs";
inline constexpr std::string_view kRecentDeletions = "deletions";

// What every pass over a Work shares.
struct Workshop {
  // `hub_client` is null when a folder is the source.
  Workshop(const config::Settings& chosen, store::Store& state, const apply::Member& cluster, kube::Client* hub_client);

  // Takes in a Work as its source has it, and queues it and whoever wants its objects if anything changed.
  WorkEntryPtr take(const base::Json& work, Urgency urgency);
  // The Work is gone from its source without having been deleted. Nothing of it is deleted either.
  void abandon(const WorkEntryPtr& record);
  void queue_others_wanting(const std::string& key, const WorkEntry& except);
  void note_repair(const WorkEntry& record, const apply::Manifest& manifest, const apply::Result& result);
  bool guard_admits();

  const config::Settings& settings;
  store::Store& store;
  const apply::Member& member;
  Mode mode = Mode::idle;
  apply::Customize customize;

  WorkCache cache;
  WorkQueue queue;
  Orphans orphans;
  MemberWatches watches;
  Prerequisites prerequisites;
  apply::RepairPace repair_pace;
  apply::DeletionGuard guard;
  std::optional<HubWorks> hub;
  std::optional<status::EventSink> events;
  prometheus::Counter& recreations =
      base::metrics::counter("worksync_recreations_total", "Objects deleted and made again for an immutable change.");
  base::log::OutageLog hub_outages{"writing Works on the hub"};
};

}  // namespace controller
