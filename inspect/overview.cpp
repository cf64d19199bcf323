#include "inspect/overview.hpp"

#include <unistd.h>

#include "cluster/lease_observer.hpp"
#include "cluster/pause_lease.hpp"
#include "controller/recorder.hpp"
#include "inspect/selection.hpp"
#include "inspect/snapshot.hpp"
#include "inspect/work_summary.hpp"
#include "status/work_status.hpp"
#include "store/directory_lock.hpp"

namespace inspect {
namespace {

using base::Json;
using base::Object;

Json link_entry(const Link& link) { return Object{{"url", link.url()}, {"up", link.up()}, {"cause", link.cause}}; }

Json leader_entry(const Json& lease) {
  if (cluster::holder_of(lease).empty()) return nullptr;
  const auto renewed = base::parse_timestamp(base::text(lease, {"spec", "renewTime"}));
  const std::chrono::seconds duration(std::clamp<std::int64_t>(base::integer(lease, {"spec", "leaseDurationSeconds"}),
                                                               0, std::numeric_limits<int>::max()));
  return Object{{"holder", cluster::holder_of(lease)},
                {"renewed", renewed ? base::timestamp(*renewed) : ""},
                {"expired", !renewed || *renewed + duration < base::wall_now()}};
}

base::Array orphan_entries(store::Store& store) {
  base::Array orphans;
  store.each(store::Table::orphans, [&](std::string_view key, std::string_view text) {
    const Json stored = base::parse_json(text);
    orphans.emplace_back(Object{{"object", plan::unpack(key).describe()},
                                {"work", base::text(stored, {"work"})},
                                {"since", base::text(stored, {"since"})}});
  });
  return orphans;
}

// The member's record holds no status, so that of a Work from there says only what is in force.
Json last_status(Snapshot& snapshot, const controller::WorkEntry& entry) {
  Json said = snapshot.cache.status(entry);
  if (!said.is_null() || !snapshot.is_from_record) return said;
  const controller::WorkEntryPtr list = snapshot.cache.list_of(entry);
  const release::InForce& in_force = (list ? *list : entry).in_force;
  const release::ReleasePtr landed = release::landed_in(in_force);
  const auto* rolled_back = std::get_if<release::RolledBack>(&in_force);
  if (rolled_back != nullptr && !release::names(release::Settled{landed}, entry.name, &entry.accepted)) {
    status::put_work_condition(said, status::rolled_back(rolled_back->cause, {}), 0, "");
  } else if (!std::holds_alternative<release::Rolling>(in_force) &&
             release::names(release::Settled{landed}, entry.name, &entry.accepted)) {
    status::put_work_condition(said, status::applied(false), 0, "");
  }
  return said;
}

release::Report report_from_state(const controller::WorkEntry& list) {
  const release::ReleasePtr landed = release::landed_in(list.in_force);
  const auto* rolled_back = std::get_if<release::RolledBack>(&list.in_force);
  return {.running = landed ? landed->name : "",
          .wanted = list.list->list ? list.list->list->name : "",
          .state = rolled_back != nullptr ? release::Report::State::rolled_back : release::Report::State::progressing,
          .cause = rolled_back != nullptr ? rolled_back->cause : "only the leader knows whether it is ready"};
}

base::Array release_entries(Snapshot& snapshot, const std::set<std::string>& works) {
  controller::WorkCache& cache = snapshot.cache;
  base::Array releases;
  for (const auto& [set, list] : cache.lists) {
    const auto is_shown = [&](const controller::WorkEntryPtr& each) { return works.contains(each->name); };
    if (!is_shown(list) && std::ranges::none_of(cache.members_of(*list), is_shown)) continue;
    const auto report = release::report_in(cache.status(*list)).value_or(report_from_state(*list));
    releases.emplace_back(Object{{"set", set},
                                 {"running", report.running},
                                 {"wanted", report.wanted},
                                 {"state", report.state_name()},
                                 {"cause", report.cause}});
  }
  return releases;
}

// Null if neither the state directory nor the Lease can tell.
Json is_agent_running(const std::filesystem::path& directory, const Json& leader, bool elects) {
  const bool leads = !leader.is_null() && !base::flag(leader, {"expired"});
  std::error_code error;
  if (!std::filesystem::is_directory(directory, error) || access(directory.c_str(), R_OK) != 0)
    return leads || elects || error == std::errc::no_such_file_or_directory ? Json(leads) : Json();
  store::DirectoryLock lock(directory);
  // The Lease outlasts an agent that was killed.
  return !lock.try_acquire() || (leads && !base::text(leader, {"holder"}).ends_with(lock.holder_id()));
}

base::Array pause_entries(const config::Settings& settings, Link& member) {
  base::Array entries;
  try {
    const cluster::PauseLease place(settings.cluster.name, settings.leader_election.ns);
    const Json lease = member.up() ? base::run(place.read(*member.client)) : Json();
    for (const auto& pause : cluster::pauses_in(lease, base::wall_now())) entries.push_back(pause.to_json());
  } catch (const base::Error& error) {
    base::log::warn("pauses are not shown", {{"cause", error.what()}});
  }
  return entries;
}

Json window_entry(const config::Settings& settings) {
  if (settings.change_windows.empty()) return nullptr;
  const auto opening = config::next_opening(settings.change_windows, base::wall_now());
  return Object{{"open", !opening},
                {"opens", opening ? base::timestamp(opening->time) : ""},
                {"opensLocally", opening ? opening->local_time : ""}};
}

Json scope_entry(const kube::Scope& scope) {
  const auto list = [](const kube::Scope::Patterns& names) {
    return names ? base::Array(names->begin(), names->end()) : base::Array();
  };
  if (!scope.is_set()) return nullptr;
  return Object{{"namespaces", list(scope.namespaces)}, {"clusterKinds", list(scope.cluster_kinds)}};
}

// The store knows what the hub has not been told yet, so the hub speaks only where the store cannot.
bool read_hub_instead(Snapshot& snapshot, Link& hub) {
  if (!snapshot.stale && !snapshot.is_from_record && !snapshot.cache.entries().empty()) return false;
  if (!hub.up()) return false;
  for (const auto& record : snapshot.sorted()) snapshot.cache.drop(*record);
  try {
    snapshot.refresh();
  } catch (const base::Error& error) {
    hub.fault = Link::Fault::credentials;
    hub.cause = error.what();
  }
  return hub.up();
}

}  // namespace

Json overview(const config::Settings& settings, std::string_view only) {
  Links links(settings);
  Snapshot snapshot(settings, links);
  const std::string displaced = links.why_displaced(settings.cluster.name);
  const bool from_hub = links.hub && displaced.empty() && read_hub_instead(snapshot, *links.hub);

  std::set<std::string> names = works_named(snapshot.cache, only);
  base::Array works;
  for (const auto& name : names) {
    const auto record = snapshot.cache.find(name);
    if (!record->list) works.push_back(summarize_work(snapshot.cache.work(*record), last_status(snapshot, *record)));
  }
  // A Work that is gone still has orphans, and a pause of all names no Work.
  names.insert({std::string(only), ""});
  const auto concerning = [&](base::Array entries) {
    const auto others = std::ranges::remove_if(entries, [&](const Json& each) {
      return !only.empty() && !names.contains(std::string(base::text(each, {"work"})));
    });
    entries.erase(others.begin(), others.end());
    return entries;
  };
  Object all{{"cluster", settings.cluster.name}};
  all["member"] = link_entry(links.member);
  all["hub"] = links.hub ? link_entry(*links.hub) : Json();
  all["displaced"] = displaced;
  all["directory"] = settings.directory.string();
  all["leader"] = leader_entry(snapshot.lease);
  all["agentRunning"] = is_agent_running(settings.state_directory, leader_entry(snapshot.lease),
                                         settings.leader_election.enabled && links.member.up());
  all["scope"] = scope_entry(settings.scope);
  all["changeWindow"] = window_entry(settings);
  all["pauses"] = concerning(pause_entries(settings, links.member));
  all["store"] = Object{
      {"directory", settings.state_directory.string()}, {"stale", snapshot.stale}, {"cause", snapshot.store_problem}};
  all["record"] = Object{{"cause", snapshot.record_problem}};
  all["worksFrom"] = from_hub ? "hub" : snapshot.is_from_record ? "record" : "store";
  all["releases"] = release_entries(snapshot, names);
  all["works"] = std::move(works);
  all["repairs"] = concerning(base::items(snapshot.store.json(controller::kRecentRepairs)));
  all["orphans"] = concerning(orphan_entries(snapshot.store));
  return all;
}

}  // namespace inspect
