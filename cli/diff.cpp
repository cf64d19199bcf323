#include <fmt/format.h>

#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "inspect/preview.hpp"

namespace cli {
namespace {

void print_preview(const inspect::Preview& preview) {
  print_line(fmt::format("# {} {} (Work {}){}{}", preview.action, preview.object, preview.work,
                         preview.cause.empty() ? "" : ": ", preview.cause),
             preview.diff.empty() ? Colour::yellow : Colour::bold);
  if (preview.diff.empty()) return;
  print_line("--- " + (preview.action == "create" ? "/dev/null" : "live " + preview.object), Colour::bold);
  print_line("+++ " + (preview.action == "delete" ? "/dev/null" : "wanted " + preview.object), Colour::bold);
  for (const auto& line : preview.diff) print_diff_line(line);
}

base::Json preview_entry(const inspect::Preview& preview) {
  std::string diff;
  for (const auto& line : preview.diff) diff += line + "\n";
  return base::Object{{"work", preview.work},
                      {"object", preview.object},
                      {"action", preview.action},
                      {"cause", preview.cause},
                      {"diff", diff}};
}

int show_diff(const Arguments& arguments) {
  const bool as_json = arguments.value("output") == "json";
  base::Array changes;
  bool found = false;
  inspect::preview_all(arguments.settings, arguments.positional(), [&](const inspect::Preview& preview) {
    found = true;
    as_json ? changes.push_back(preview_entry(preview)) : print_preview(preview);
  });
  if (as_json) fmt::print("{}", base::to_pretty_json(base::Object{{"changes", changes}}));
  return found ? 1 : 0;
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "Show what applying the Works would change, by server-side dry run. Exits 1 if anything would.",
          .examples = {"worksync diff --config /etc/worksync/worksync.yaml",
                       "worksync diff deployment/web --config /etc/worksync/worksync.yaml",
                       "worksync diff --config /etc/worksync/worksync.yaml --directory next-release/",
                       "worksync diff --config /etc/worksync/worksync.yaml --output json"},
          .options = {output_option({"text", "json"})},
          .positionals = {.placeholder = "WORK",
                          .help = "Show only this Work, or those with this object, as web or deployment/web."},
          .takes_settings = true,
          .run = show_diff};
}

}  // namespace cli
