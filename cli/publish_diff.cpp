#include "cli/publish_diff.hpp"

#include <span>

#include "base/text.hpp"
#include "cli/terminal.hpp"
#include "config/config_error.hpp"

namespace cli {
namespace {

using FleetChange = inspect::FleetChanges::Change;

std::span<const std::string_view> first_sites(const FleetChange& change) {
  constexpr std::size_t kMostNamed = 5;
  return std::span(change.sites).first(std::min(change.sites.size(), kMostNamed));
}

void print_change(const FleetChange& change) {
  const std::size_t count = change.sites.size();
  const auto named = first_sites(change);
  const bool prunes = change.action == "prune";
  print_line(fmt::format("# {} {} at {} site{}: {}{}", prunes ? "PRUNE" : change.action, change.object, count,
                         count == 1 ? "" : "s", fmt::join(named, ", "), count > named.size() ? ", ..." : ""),
             prunes ? Colour::red : Colour::bold);
  if (change.diff.empty()) return;
  print_line("--- " + (change.action == "create" ? "/dev/null" : "published " + change.object), Colour::bold);
  print_line("+++ " + (prunes ? "/dev/null" : "wanted " + change.object), Colour::bold);
  for (std::string_view rest = change.diff; !rest.empty();) print_diff_line(base::take_until(rest, '\n'));
}

// One change on each line, so that the whole is never in memory.
void print_changes_as_json(const inspect::FleetChanges& changes, std::string_view summary) {
  fmt::print("{{\"changes\": [");
  const char* separator = "";
  changes.for_each([&](const FleetChange& change) {
    const auto named = first_sites(change);
    const base::Object entry{{"action", change.action},
                             {"object", change.object},
                             {"sites", change.sites.size()},
                             {"firstSites", base::Array(named.begin(), named.end())},
                             {"diff", change.diff}};
    fmt::print("{}\n  {}", std::exchange(separator, ","), base::to_json(entry));
  });
  fmt::print("\n], \"summary\": {}}}\n", base::to_json(base::Json(summary)));
}

}  // namespace

hub::PublishPreview preview_given(const Arguments& arguments, inspect::FleetChanges& changes) {
  if (!arguments.has("diff")) {
    if (arguments.value("output") == "json") config::reject("--output json needs --dry-run and --diff");
    return {};
  }
  if (!arguments.has("dry-run")) config::reject("--diff needs --dry-run");
  return {.work = std::bind_front(&inspect::FleetChanges::add_work, &changes),
          .note = std::bind_front(&inspect::FleetChanges::add_note, &changes)};
}

void print_changes(const Arguments& arguments, const inspect::FleetChanges& changes, std::string_view summary) {
  if (arguments.value("output") == "json") return print_changes_as_json(changes, summary);
  changes.for_each(print_change);
  print_line(summary);
}

}  // namespace cli
