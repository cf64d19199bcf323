#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "inspect/overview.hpp"

namespace cli {
namespace {

using base::Json;

Cell cell_of(const Json& entry, std::string_view field) { return {std::string(base::text(entry, {field}))}; }

Cell verdict_cell(const Json& entry, std::string_view field) {
  Cell cell = cell_of(entry, field);
  cell.colour = Colour::yellow;
  if (cell.text == "Applied" || cell.text == "Ready" || cell.text == "Healthy") cell.colour = Colour::green;
  if (cell.text == "Failed" || cell.text == "RolledBack" || cell.text == "Untrusted" || cell.text == "Unhealthy")
    cell.colour = Colour::red;
  return cell;
}

Row link_row(std::string title, const Json& link) {
  const auto url = base::text(link, {"url"});
  if (base::flag(link, {"up"})) return {{std::move(title)}, {fmt::format("up, {}", url), Colour::green}};
  return {{std::move(title)},
          {fmt::format("down{}{}: {}", url.empty() ? "" : ", ", url, base::text(link, {"cause"})), Colour::red}};
}

Cell leader_cell(const Json& all, bool elects) {
  const Json& leader = base::at(all, {"leader"});
  if (!base::flag(all, {"member", "up"})) return {"unknown without the member"};
  if (leader.is_null()) return {elects ? "none" : "election is off"};
  const bool expired = base::flag(leader, {"expired"});
  return {fmt::format("{}, {} {}", base::text(leader, {"holder"}), expired ? "silent since" : "renewed at",
                      base::text(leader, {"renewed"})),
          expired ? Colour::red : Colour::plain};
}

Cell store_cell(const Json& all) {
  std::string text(base::text(all, {"store", "directory"}));
  if (const auto cause = base::text(all, {"store", "cause"}); !cause.empty()) text = cause;
  if (base::flag(all, {"store", "stale"})) text += ", stale: newer Works have been listed elsewhere";
  if (base::text(all, {"worksFrom"}) == "record") text += "; Works are shown as the member's record has them";
  if (base::text(all, {"worksFrom"}) == "hub") text += "; Works are shown as the hub has them";
  return {text};
}

void print_table(std::initializer_list<const char*> titles, const base::Array& entries,
                 const std::function<Row(const Json&)>& row_of) {
  if (entries.empty()) return;
  std::vector<Row> rows(1);
  for (const char* title : titles) rows.front().push_back({title, Colour::bold});
  for (const auto& entry : entries) rows.push_back(row_of(entry));
  print_line("");
  print_rows(rows);
}

Row work_row(const Json& work) {
  Cell cause = cell_of(work, "cause");
  // Why an applied Work is not ready. For any other, its outcome's cause says that too.
  if (const auto unready = base::text(work, {"unreadyCause"});
      !unready.empty() && base::text(work, {"outcome"}) == "Applied")
    cause.text = cause.text.empty() ? std::string(unready) : fmt::format("{}; {}", unready, cause.text);
  return {cell_of(work, "name"), verdict_cell(work, "outcome"), verdict_cell(work, "health"),
          verdict_cell(work, "ready"), cause};
}

std::string listed(const Json& entry, std::string_view field) {
  std::vector<std::string_view> names;
  for (const auto& name : base::items(entry, {field})) names.push_back(base::text(name));
  return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

Row repair_row(const Json& repair) {
  return {cell_of(repair, "time"),
          cell_of(repair, "work"),
          cell_of(repair, "object"),
          {base::flag(repair, {"recreated"}) ? "all: it was deleted" : listed(repair, "fields")}};
}

std::vector<Row> heading_rows(const Json& all, bool elects) {
  const Json& hub = base::at(all, {"hub"});
  std::vector<Row> rows{{{"Cluster:"}, cell_of(all, "cluster")},
                        link_row("Member:", base::at(all, {"member"})),
                        hub.is_null() ? Row{{"Source:"}, cell_of(all, "directory")} : link_row("Hub:", hub),
                        {{"Leader:"}, leader_cell(all, elects)},
                        {{"Store:"}, store_cell(all)}};
  if (const auto cause = base::text(all, {"displaced"}); !cause.empty())
    rows.push_back({{"Displaced:"}, {fmt::format("takes no Works and reports nothing: {}", cause), Colour::red}});
  if (const auto cause = base::text(all, {"record", "cause"}); !cause.empty())
    rows.push_back({{"Record:"}, {fmt::format("cannot be read: {}", cause), Colour::yellow}});
  if (base::at(all, {"agentRunning"}) == false)
    rows.push_back(
        {{"Agent:"}, {"not running: no agent applies or repairs, and what follows may be old", Colour::red}});
  if (const Json& scope = base::at(all, {"scope"}); !scope.is_null()) {
    rows.push_back(
        {{"Scope:"},
         {fmt::format("namespaces {}; cluster kinds {}", listed(scope, "namespaces"), listed(scope, "clusterKinds"))}});
  }
  if (const Json& window = base::at(all, {"changeWindow"}); !window.is_null()) {
    const auto opens = base::text(window, {"opensLocally"});
    rows.push_back({{"Window:"}, {opens.empty() ? "open" : fmt::format("closed until {}", opens)}});
  }
  return rows;
}

Row pause_row(const Json& pause) {
  const auto work = base::text(pause, {"work"});
  const auto until = base::parse_timestamp(base::text(pause, {"until"}));
  return {{work.empty() ? "all Works" : std::string(work), Colour::yellow},
          cell_of(pause, "since"),
          {until ? base::timestamp(*until) : "resumed"},
          cell_of(pause, "reason")};
}

void print_overview(const Json& all, std::string_view only, bool elects) {
  print_rows(heading_rows(all, elects));
  print_table({"PAUSED", "SINCE", "UNTIL", "REASON"}, base::items(all, {"pauses"}), pause_row);
  print_table({"SET", "RUNNING", "WANTED", "STATE", "CAUSE"}, base::items(all, {"releases"}),
              [](const Json& set) -> Row {
                return {cell_of(set, "set"), cell_of(set, "running"), cell_of(set, "wanted"),
                        verdict_cell(set, "state"), cell_of(set, "cause")};
              });
  const auto& works = base::items(all, {"works"});
  if (works.empty()) {
    print_line("");
    print_line(only.empty() ? "No Works are known."
                            : fmt::format("No Work named {} is known, and none with such an object.", only));
  }
  print_table({"WORK", "OUTCOME", "HEALTH", "READY", "CAUSE"}, works, work_row);
  base::Array objects;
  for (const auto& work : only.empty() ? base::Array() : works)
    std::ranges::copy(base::items(work, {"objects"}), std::back_inserter(objects));
  print_table({"OBJECT", "HEALTH"}, objects,
              [](const Json& object) -> Row { return {cell_of(object, "object"), verdict_cell(object, "health")}; });
  print_table({"REPAIRED AT", "WORK", "OBJECT", "DRIFTED"}, base::items(all, {"repairs"}), repair_row);
  print_table({"ORPHAN", "LAST WORK", "SINCE"}, base::items(all, {"orphans"}), [](const Json& orphan) -> Row {
    return {cell_of(orphan, "object"), cell_of(orphan, "work"), cell_of(orphan, "since")};
  });
}

int show_status(const Arguments& arguments) {
  const std::string only = arguments.positional();
  const Json all = inspect::overview(arguments.settings, only);
  if (arguments.value("output") == "json") {
    fmt::print("{}", base::to_pretty_json(all));
  } else {
    print_overview(all, only, arguments.settings.leader_election.enabled);
  }
  return 0;
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .summary = "Show the links, the leader, how each Work fares, recent repairs and orphans. Needs no hub.",
          .examples = {"worksync status --config /etc/worksync/worksync.yaml",
                       "worksync status deployment/web --config /etc/worksync/worksync.yaml",
                       "worksync status --config /etc/worksync/worksync.yaml --output json"},
          .options = {output_option({"text", "json"})},
          .positionals = {.placeholder = "WORK",
                          .help = "Show only this Work, or those with this object, as web or deployment/web."},
          .takes_settings = true,
          .run = show_status};
}

}  // namespace cli
