#include <algorithm>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "cluster/pause_lease.hpp"
#include "config/config_error.hpp"
#include "config/values.hpp"
#include "inspect/selection.hpp"
#include "inspect/snapshot.hpp"
#include "work/keys.hpp"

namespace cli {
namespace {

using PauseList = std::vector<cluster::Pause>;

constexpr base::Duration kTimeToConfirm = std::chrono::seconds(5);
// Longer than the agent gives a write to the member.
constexpr base::Duration kTimeForAWrite = std::chrono::seconds(45);

// The member's pauses, as a command changes them.
class PauseEditor {
 public:
  explicit PauseEditor(const config::Settings& settings)
      : link_(settings, inspect::Link::To::member), place_(settings.cluster.name, settings.leader_election.ns) {
    if (!link_.client) config::reject("{}", link_.cause);
  }

  PauseList read() {
    lease_ = base::run(place_.read(*link_.client));
    return cluster::pauses_in(lease_, base::wall_now());
  }

  // Gives the pauses as they then are.
  PauseList change(const std::function<void(PauseList&)>& edit) {
    for (int tries = 0; tries < apply::kTriesInARace; ++tries) {
      const PauseList before = read();
      PauseList after = before;
      edit(after);
      if (after == before || !base::run(place_.write(*link_.client, lease_, after)).is_null()) return after;
    }
    base::fail("the pauses in the member keep changing; try again");
  }

  // Whether an agent has said that it keeps to the pauses.
  bool await_confirmation() {
    const auto began = base::Clock::now();
    for (read(); cluster::confirmation_in(lease_) != cluster::Confirmation::holding; read()) {
      const bool is_noticed = cluster::confirmation_in(lease_) == cluster::Confirmation::noticed;
      if (is_noticed && base::Clock::now() - began > kTimeForAWrite)
        base::fail("the pause is recorded, but the agent has not finished a write that it began before");
      if (!is_noticed && base::Clock::now() - began > kTimeToConfirm) return false;
      base::run(base::sleep(base::Duration(25)));
    }
    return true;
  }

 private:
  inspect::Link link_;
  cluster::PauseLease place_;
  base::Json lease_;
};

// The store is asked first, so that nothing waits for a hub that is away.
std::set<std::string> works_meant(const config::Settings& settings, const std::string& word) {
  inspect::Links links(settings, inspect::Links::Hub::unprobed);
  inspect::Snapshot snapshot(settings, links);
  if (auto known = inspect::works_named(snapshot.cache, word); !known.empty() && !snapshot.stale) return known;
  try {
    if (links.hub) base::run(links.hub->probe());
    snapshot.refresh();
  } catch (const base::Error& error) {
    if (auto known = inspect::works_named(snapshot.cache, word); !known.empty()) return known;
    const bool is_complete = !snapshot.cache.entries().empty() && !snapshot.stale;
    if (is_complete || word.find('/') != std::string::npos)
      base::fail("the store has no Work or object named {}, and {}", word, error.what());
    base::log::warn("the name is taken for a Work's, unchecked", {{"work", word}, {"cause", error.what()}});
    return {word};
  }
  auto known = inspect::works_named(snapshot.cache, word);
  if (known.empty()) base::fail("no Work or object is named {}; worksync status lists the Works", word);
  return known;
}

int pause_works(const Arguments& arguments) {
  const std::string reason = arguments.value("reason");
  if (reason.size() > cluster::kLongestPauseReason)
    config::reject("--reason is longer than the limit of {} bytes", cluster::kLongestPauseReason);
  std::optional<base::Duration> length;
  if (arguments.has("for"))
    length = config::or_reject("--for: ", [&] { return base::parse_duration(arguments.value("for")); });
  if (length && *length < std::chrono::seconds(1)) config::reject("--for: {} is less than 1s", arguments.value("for"));
  const std::string word = arguments.positional();
  PauseEditor editor(arguments.settings);
  const auto works = word.empty() ? std::set<std::string>{""} : works_meant(arguments.settings, word);

  cluster::Pause pause{.reason = base::printable(reason), .since = base::wall_now()};
  if (length) pause.until = *pause.since + *length;
  editor.change([&](PauseList& pauses) {
    std::erase_if(pauses, [&](const cluster::Pause& each) { return works.contains(each.work); });
    for (const auto& work : works) pauses.emplace_back(pause).work = work;
  });
  const bool confirmed = editor.await_confirmation();
  for (const auto& work : works) {
    print_line(fmt::format("Paused {} until {}.", work.empty() ? "all Works" : "Work " + work,
                           pause.until ? base::timestamp(*pause.until) : "worksync resume"));
  }
  if (!confirmed) print_line("No agent has confirmed it. One that starts reads it before it writes.", Colour::yellow);
  return 0;
}

int resume_works(const Arguments& arguments) {
  const std::string word = arguments.positional();
  PauseEditor editor(arguments.settings);
  std::set<std::string> works{word};
  if (!word.empty() && std::ranges::count(editor.read(), word, &cluster::Pause::work) == 0)
    works = works_meant(arguments.settings, word);

  PauseList ended;
  const PauseList left = editor.change([&](PauseList& pauses) {
    const auto is_meant = [&](const cluster::Pause& each) { return word.empty() || works.contains(each.work); };
    ended.clear();
    std::ranges::copy_if(pauses, std::back_inserter(ended), is_meant);
    std::erase_if(pauses, is_meant);
  });
  if (std::ranges::count(left, "", &cluster::Pause::work) > 0)
    base::fail("all Works are paused, which only worksync resume without a name ends");
  for (const auto& each : ended)
    print_line(each.work.empty() ? "Resumed all Works." : "Resumed Work " + each.work + ".");
  if (ended.empty())
    print_line(fmt::format("No such pause. One by the annotation {} ends when that is taken off.", work::kPaused));
  return 0;
}

}  // namespace

Command pause_command() {
  return {.name = "pause",
          .summary = "Stop the agent's writes and deletions, so that a hot fix stands. Needs no hub.",
          .examples = {R"(worksync pause deployment/till --for 2h --reason "till 3 is down")", "worksync pause"},
          .options = {{.name = "for", .placeholder = "TIME", .help = "End the pause by itself after this long."},
                      {.name = "reason", .placeholder = "TEXT", .help = "Shown on the hub and by worksync status."}},
          .positionals = {.placeholder = "WORK",
                          .help = "A Work, or one of its objects. Without it, all Works.",
                          .refuses_empty = true},
          .takes_settings = true,
          .run = pause_works};
}

Command resume_command() {
  return {.name = "resume",
          .summary = "End a pause. The newest revisions then arrive, and edits are undone.",
          .examples = {"worksync resume deployment/till", "worksync resume"},
          .positionals = {.placeholder = "WORK",
                          .help = "A Work, or one of its objects. Without it, every pause.",
                          .refuses_empty = true},
          .takes_settings = true,
          .run = resume_works};
}

}  // namespace cli
