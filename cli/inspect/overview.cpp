#include "cli/inspect/overview.hpp"

#include "cli/inspect/snapshot.hpp"
#include "cli/inspect/work_summary.hpp"
#include "cluster/lease_observer.hpp"
#include "controller/recorder.hpp"

namespace cli {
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
    orphans.emplace_back(Object{{"object", controller::unpack(key).describe()},
                                {"work", base::text(stored, {"work"})},
                                {"since", base::text(stored, {"since"})}});
  });
  return orphans;
}

base::Array concerning(std::string_view work, base::Array entries) {
  const auto others = std::ranges::remove_if(
      entries, [&](const Json& each) { return !work.empty() && base::text(each, {"work"}) != work; });
  entries.erase(others.begin(), others.end());
  return entries;
}

// The store knows what the hub has not been told yet, so the hub speaks only where the store cannot.
bool read_hub_instead(Snapshot& snapshot, Link& hub) {
  if (!snapshot.stale && !snapshot.cache.entries().empty()) return false;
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
  const bool from_hub = links.hub && read_hub_instead(snapshot, *links.hub);

  base::Array works;
  for (const auto& record : snapshot.sorted()) {
    if (only.empty() || record->name == only)
      works.push_back(summarize_work(snapshot.cache.body(*record), snapshot.cache.status(*record)));
  }
  Object all{{"cluster", settings.cluster.name}};
  all["member"] = link_entry(links.member);
  all["hub"] = links.hub ? link_entry(*links.hub) : Json();
  all["directory"] = settings.directory.string();
  all["leader"] = leader_entry(snapshot.lease);
  all["store"] = Object{
      {"directory", settings.state_directory.string()}, {"stale", snapshot.stale}, {"cause", snapshot.store_problem}};
  all["worksFrom"] = from_hub ? "hub" : "store";
  all["works"] = std::move(works);
  all["repairs"] = concerning(only, base::items(snapshot.store.json(controller::kRecentRepairs)));
  all["orphans"] = concerning(only, orphan_entries(snapshot.store));
  return all;
}

}  // namespace cli
