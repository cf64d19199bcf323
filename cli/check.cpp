#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "cli/unit.hpp"
#include "inspect/checkup.hpp"

namespace cli {
namespace {

Cell level_cell(inspect::Finding::Level level) {
  static const std::array cells{Cell{"ok", Colour::green}, Cell{"warning", Colour::yellow},
                                Cell{"problem", Colour::red}};
  return cells.at(static_cast<std::size_t>(level));
}

int show_findings(const Arguments& arguments) {
  std::vector<inspect::Finding> findings = inspect::check_up(arguments.settings);
  std::ranges::move(check_unit(arguments.settings), std::back_inserter(findings));
  for (const auto& warning : arguments.warnings)
    findings.insert(findings.begin() + 1,
                    {inspect::Finding::Level::warning, "configuration", warning, "change that setting"});
  const bool healthy = std::ranges::count(findings, inspect::Finding::Level::problem, &inspect::Finding::level) == 0;

  base::Array entries;
  std::vector<Row> rows;
  for (const auto& each : findings) {
    const Cell level = level_cell(each.level);
    entries.emplace_back(base::Object{
        {"level", level.text}, {"subject", each.subject}, {"detail", each.detail}, {"remedy", each.remedy}});
    rows.push_back({level, {each.subject}, {each.detail + (each.remedy.empty() ? "" : ". Remedy: " + each.remedy)}});
  }
  if (arguments.value("output") == "json") {
    fmt::print("{}", base::to_pretty_json(base::Object{{"ok", healthy}, {"checks", entries}}));
  } else {
    print_rows(rows);
  }
  return healthy ? 0 : 1;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary =
              "Check the configuration, connections, certificates, rights and state directory. Exits 1 on a problem.",
          .examples = {"worksync check --config /etc/worksync/worksync.yaml",
                       "worksync check --config /etc/worksync/worksync.yaml --output json"},
          .options = {output_option({"text", "json"})},
          .takes_settings = true,
          .run = show_findings};
}

}  // namespace cli
