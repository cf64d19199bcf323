#include <unistd.h>

#include <list>

#include <boost/algorithm/string/case_conv.hpp>

#include "base/nearest.hpp"
#include "base/text.hpp"
#include "cli/hub_options.hpp"
#include "cli/terminal.hpp"
#include "hub/fleet_view.hpp"
#include "hub/heartbeats.hpp"
#include "hub/progress_line.hpp"
#include "hub/publish_requests.hpp"
#include "hub/rollout.hpp"
#include "kube/object.hpp"
#include "kube/watch.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace cli {
namespace {

using base::Json;

constexpr std::size_t kSitesReadAtOnce = 8;

Colour colour_of_state(std::string_view state) {
  if (state == "ready" || state == "Ready") return Colour::green;
  const bool is_bad = state == "failed" || state == "Failed" || state == "RolledBack" || state == "Untrusted";
  return is_bad ? Colour::red : Colour::yellow;
}

std::string or_dash(std::string_view text) { return std::string(text.empty() ? "-" : text); }

Row title_row(std::initializer_list<const char*> titles) {
  Row row;
  for (const char* title : titles) row.push_back({title, Colour::bold});
  return row;
}

// Such as "shop=v1 (v2 RolledBack), till=v7".
Cell releases_cell(const base::Array& releases) {
  Cell cell;
  for (const Json& each : releases) {
    const auto state = base::text(each, {"state"});
    const auto wanted = base::text(each, {"wanted"});
    const auto running = base::text(each, {"running"});
    cell.text += fmt::format("{}{}={}", cell.text.empty() ? "" : ", ", base::text(each, {"set"}), or_dash(running));
    if (state == "Ready") continue;
    cell.text += wanted == running ? fmt::format(" ({})", state) : fmt::format(" ({} {})", or_dash(wanted), state);
    if (cell.colour != Colour::red) cell.colour = colour_of_state(state);
  }
  return {or_dash(cell.text), cell.colour};
}

// One row for each item, with these of its fields, after an empty line. Nothing if there is no item.
void print_items(const base::Array& items, Row titles, std::initializer_list<std::string_view> fields) {
  if (items.empty()) return;
  std::vector<Row> rows{std::move(titles)};
  for (const Json& item : items) {
    Row& row = rows.emplace_back();
    for (const auto field : fields) {
      const Json& value = base::at(item, {field});
      std::string text = value.is_number() ? base::to_json(value) : std::string(base::text(value));
      const Colour colour = field == "state" ? colour_of_state(text) : Colour::plain;
      row.push_back({field == *std::rbegin(fields) ? std::move(text) : or_dash(text), colour});
    }
  }
  print_line("");
  print_rows(rows);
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
  row.push_back({or_dash(base::text(cluster, {"agentVersion"}))});
  row.push_back(releases_cell(base::items(cluster, {"releases"})));
  return row;
}

void print_site(const Json& cluster) {
  const auto& releases = base::items(cluster, {"releases"});
  print_items(releases, title_row({"SET", "RUNNING", "WANTED", "STATE", "CAUSE"}),
              {"set", "running", "wanted", "state", "cause"});
  base::Array history;
  for (const Json& each : releases) {
    for (const Json& entry : base::items(each, {"history"}))
      base::ensure(history.emplace_back(entry), {"set"}) = base::at(each, {"set"});
  }
  print_items(history, title_row({"SET", "RELEASE", "PUBLISHED", "BY", "STATE", "MESSAGE"}),
              {"set", "name", "time", "user", "state", "message"});
  const auto& works = base::items(cluster, {"details"});
  print_items(works, title_row({"WORK", "OBJECT", "STATE", "CAUSE"}), {"name", "objects", "state", "cause"});
  if (!works.empty()) return;
  print_line("");
  print_line("It has no Works.");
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

void print_fleet(const Json& report, base::WallTime now) {
  const auto& clusters = base::items(report, {"clusters"});
  if (clusters.empty()) return print_line("There is no Cluster to show.");
  std::vector<Row> rows{title_row({"CLUSTER", "CONNECTED", "LAST SEEN"})};
  for (const auto state : hub::kRolloutStates)
    rows[0].push_back({boost::to_upper_copy(std::string(state)), Colour::bold});
  std::ranges::move(title_row({"AGENT", "RELEASES"}), std::back_inserter(rows[0]));
  for (const auto& cluster : clusters) rows.push_back(site_row(cluster, now));
  print_rows(rows);
  if (base::find(clusters[0], {"details"}) != nullptr) return print_site(clusters[0]);
  print_items(base::items(report, {"releases"}), title_row({"SET", "RUNNING", "SITES"}), {"set", "running", "sites"});
  print_items(base::items(report, {"agents"}), title_row({"AGENT", "SITES"}), {"version", "sites"});
  print_line("");
  print_line(fleet_in_a_line(clusters));
}

class FleetReader {
 public:
  explicit FleetReader(const Arguments& arguments)
      : only_(arguments.positional()),
        choice_(cluster_choice(arguments)),
        as_json_(arguments.value("output") == "json"),
        hub_(operators_endpoint(arguments), {.name = "hub", .log_outages = false}),
        view_(!only_.empty()) {}

  base::Task<> show_once() {
    co_await read_clusters();
    co_await read_works();
    // Last, so that no Lease runs out while the Works are read.
    co_await hub::read_heartbeats(hub_, heartbeats_, clock_);
    for (const auto began = base::Clock::now(); base::Clock::now() - began < time_to_tell();) {
      co_await base::sleep(std::chrono::seconds(1));
      co_await hub::read_heartbeats(hub_, heartbeats_, clock_);
    }
    progress_.erase();
    const Json report = view_.report(heartbeats_, clock_.now());
    as_json_ ? fmt::print("{}", base::to_pretty_json(report)) : print_fleet(report, clock_.now());
  }

  base::Task<> show_changes() {
    co_await read_clusters();
    co_await hub::read_heartbeats(hub_, heartbeats_, clock_);
    start_watches();
    progress_.erase();
    const bool redraws = !as_json_ && isatty(STDOUT_FILENO) == 1;
    for (bool warned = false;;) {
      co_await base::sleep(std::chrono::milliseconds(shown_.is_null() ? 100 : 1000));
      if (!refusal_.empty()) base::fail("cannot watch the hub: {}", refusal_);
      // Without the hub every Lease would seem to run out, which says nothing about the sites.
      if (watches_current_ < watches_.size()) {
        if (!failure_.empty() && !std::exchange(warned, true))
          fmt::print(stderr, "warning: waiting for the hub: {}\n", base::printable(failure_));
        continue;
      }
      warned = false;
      failure_.clear();
      show_if_changed(redraws);
    }
  }

 private:
  static kube::Selection all_clusters() { return {.path = work::cluster_path()}; }

  void see_cluster(const Json& cluster) {
    const bool wanted = (only_.empty() || kube::name_of(cluster) == only_) && choice_.takes(cluster);
    wanted ? view_.see_cluster(cluster) : view_.forget_cluster(cluster);
  }

  base::Task<> read_clusters() {
    std::vector<std::string> names;
    const kube::ItemHandler each = [&](const Json& cluster) {
      names.emplace_back(kube::name_of(cluster));
      see_cluster(cluster);
      progress_.show(fmt::format("found {} sites", names.size()));
    };
    kube::Selection all = all_clusters();
    all.not_older_than = "0";
    co_await hub::list_on_hub(hub_, "Cluster", std::move(all), each);
    if (!only_.empty() && std::ranges::count(names, only_) == 0) {
      base::fail("the hub has no Cluster named {}{}", only_,
                 names.empty() ? "" : "; the nearest is " + base::nearest(only_, names));
    }
    if (choice_.is_given() && view_.cluster_names().empty()) choice_.refuse_for_matching_none();
  }

  base::Task<> read_works() {
    const std::vector<std::string> sites = view_.cluster_names();
    std::set<std::string> namespaces;
    for (const auto& name : sites) namespaces.insert(work::execution_space(name));
    for (auto& selection : hub::work_selections(namespaces, only_.empty() ? fmt::format("!{}", work::kMemberOf) : ""))
      co_await read_works_in(std::move(selection));
    std::size_t next = only_.empty() ? 0 : sites.size();
    const std::function<base::Task<bool>()> turn = [&] { return read_next_members(sites, next); };
    co_await hub::side_by_side(kSitesReadAtOnce, turn);
  }

  base::Task<bool> read_next_members(const std::vector<std::string>& sites, std::size_t& next) {
    while (next < sites.size() && view_.count_members_by_lists(sites[next])) ++next;
    if (next == sites.size()) co_return false;
    kube::Selection members{.path = hub::hub_path(work::kApiVersion, "Work", work::execution_space(sites[next++])),
                            .labels = std::string(work::kMemberOf)};
    co_await read_works_in(std::move(members));
    co_return true;
  }

  base::Task<> read_works_in(kube::Selection selection) {
    selection.not_older_than = "0";
    const kube::ItemHandler each = [this](const Json& work) {
      view_.see_work(work);
      progress_.show(fmt::format("read {} Works and lists", ++works_read_));
    };
    co_await hub::list_on_hub(hub_, "Work", std::move(selection), each);
  }

  [[nodiscard]] base::Duration time_to_tell() const {
    base::Duration longest{0};
    for (const auto& name : view_.cluster_names()) longest = std::max(longest, heartbeats_.time_to_tell(name));
    return longest;
  }

  void follow(kube::Selection selection, kube::WatchHandlers handlers) {
    handlers.current = [this](bool current) { current ? ++watches_current_ : --watches_current_; };
    handlers.failed = [this](const kube::Reply& reply) { (reply.forbidden() ? refusal_ : failure_) = reply.problem(); };
    selection.vital = true;
    watches_.emplace_back(hub_, std::move(selection), std::move(handlers));
  }

  void start_watches() {
    using kube::Change;
    follow(all_clusters(), {.list_started = [this] { view_.forget_clusters(); },
                            .changed =
                                [this](Change change, const Json& cluster) {
                                  change == Change::deleted ? view_.forget_cluster(cluster) : see_cluster(cluster);
                                }});
    // The whole hub's even with a selector, which may take in another Cluster at any time.
    follow({.path = hub::hub_path(work::kApiVersion, "Work", only_.empty() ? "" : work::execution_space(only_))},
           {.list_started = [this] { view_.forget_works(); },
            .changed =
                [this](Change change, const Json& work) {
                  change == Change::deleted ? view_.forget_work(work) : view_.see_work(work);
                }});
    follow(hub::cluster_leases(), {.changed = [this](Change change, const Json& lease) {
             if (change != Change::deleted) heartbeats_.see(lease, clock_.now(), change == Change::updated);
           }});
  }

  void show_if_changed(bool redraws) {
    const Json report = view_.report(heartbeats_, clock_.now());
    Json news = report;
    for (Json& cluster : base::ensure(news, {"clusters"}).get_array()) base::erase(cluster, {"lastSeen"});
    if (news == shown_ && !redraws) return;
    if (as_json_) {
      fmt::print("{}\n", base::to_json(report));
    } else {
      fmt::print("{}", redraws ? "\x1b[H\x1b[2J" : (shown_.is_null() ? "" : "\n"));
      print_fleet(report, clock_.now());
    }
    shown_ = std::move(news);
    if (std::fflush(stdout) != 0) base::fail("cannot write to standard output");
  }

  const std::string only_;
  const hub::ClusterChoice choice_;
  const bool as_json_;
  kube::Client hub_;
  hub::FleetView view_;
  hub::Heartbeats heartbeats_;
  hub::HubClock clock_;
  hub::ProgressLine progress_;
  std::size_t works_read_ = 0;
  std::size_t watches_current_ = 0;
  std::string failure_;
  std::string refusal_;
  Json shown_;
  std::list<kube::Watch> watches_;
};

int show_fleet(const Arguments& arguments) {
  FleetReader reader(arguments);
  base::run(arguments.has("watch") ? reader.show_changes() : reader.show_once());
  return 0;
}

}  // namespace

Command fleet_command() {
  return {.name = "fleet",
          .summary = "Show which sites call in to the hub, which releases they run, and how their Works fare.",
          .examples = {"worksync fleet --karmada-kubeconfig hub.kubeconfig", "worksync fleet --clusters ring=0 --watch",
                       "worksync fleet shop-17 --output json"},
          .options = with_hub_options({{.name = "watch", .help = "Go on, and show each change.", .letter = 'w'},
                                       output_option({"text", "json"})}),
          .positionals = {.placeholder = "CLUSTER",
                          .help = "Show only this site, with its history, and each Work and its cause."},
          .run = show_fleet};
}

}  // namespace cli
