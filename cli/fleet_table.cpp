#include "cli/fleet_table.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "cli/terminal.hpp"
#include "hub/heartbeats.hpp"
#include "hub/rollout.hpp"

namespace cli {
namespace {

using base::Json;

Colour colour_of_state(std::string_view state) {
  if (state == "ready") return Colour::green;
  return state == "failed" ? Colour::red : Colour::yellow;
}

Row site_row(const Json& cluster, base::WallTime now) {
  const bool connected = base::flag(cluster, {"connected"});
  const auto seen = base::parse_timestamp(base::text(cluster, {"lastSeen"}));
  Row row{{std::string(base::text(cluster, {"name"}))},
          {connected ? "yes" : "no", connected ? Colour::green : Colour::red},
          {connected && !seen ? "-" : hub::describe_last_seen(seen, now)}};
  for (const auto state : hub::kRolloutStates) {
    const auto count = base::integer(cluster, {"works", state});
    row.push_back({std::to_string(count), count > 0 ? colour_of_state(state) : Colour::plain});
  }
  return row;
}

void print_site_works(const base::Array& details) {
  if (details.empty()) return print_line("It has no Works.");
  std::vector<Row> rows(1);
  for (const char* title : {"WORK", "OBJECT", "STATE", "CAUSE"}) rows[0].push_back({title, Colour::bold});
  for (const auto& each : details) {
    const auto field = [&](std::string_view name) { return std::string(base::text(each, {name})); };
    rows.push_back(
        {{field("name")}, {field("objects")}, {field("state"), colour_of_state(field("state"))}, {field("cause")}});
  }
  print_rows(rows);
}

std::string fleet_in_a_line(const base::Array& clusters) {
  std::size_t connected = 0;
  std::size_t ready = 0;
  for (const auto& each : clusters) {
    connected += base::flag(each, {"connected"}) ? 1 : 0;
    ready += base::integer(each, {"works", "ready"}) == base::integer(each, {"works", "total"}) ? 1 : 0;
  }
  return fmt::format("Sites: {}. Connected: {}. With every Work ready: {}.", clusters.size(), connected, ready);
}

}  // namespace

void print_fleet(const Json& report, base::WallTime now) {
  const auto& clusters = base::items(report, {"clusters"});
  if (clusters.empty()) return print_line("There is no Cluster to show.");
  std::vector<Row> rows(1);
  for (const char* title : {"CLUSTER", "CONNECTED", "LAST SEEN"}) rows[0].push_back({title, Colour::bold});
  for (const auto state : hub::kRolloutStates)
    rows[0].push_back({boost::to_upper_copy(std::string(state)), Colour::bold});
  for (const auto& cluster : clusters) rows.push_back(site_row(cluster, now));
  print_rows(rows);
  print_line("");
  const Json* details = base::find(clusters[0], {"details"});
  details != nullptr ? print_site_works(base::items(*details)) : print_line(fleet_in_a_line(clusters));
}

}  // namespace cli
