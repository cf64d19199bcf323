#include "inspect/snapshot.hpp"

#include <algorithm>

#include "agent/leadership.hpp"
#include "base/log.hpp"
#include "controller/intake.hpp"
#include "controller/record.hpp"

namespace inspect {
namespace {

store::Store copy_or_blank(const config::Settings& settings, std::string& problem, bool& lacks_key) {
  try {
    if (settings.state_directory.empty()) base::fail("no state directory is set");
    return store::Store::copy_of(settings.state_directory, settings.state_key_file);
  } catch (const base::Error& error) {
    problem = error.what();
    lacks_key = dynamic_cast<const store::KeyError*>(&error) != nullptr;
    if (lacks_key) base::log::warn("going without the stored Works", {{"cause", problem}});
    return store::Store::blank();
  }
}

}  // namespace

Snapshot::Snapshot(const config::Settings& settings, Links& links)
    : store(copy_or_blank(settings, store_problem, lacks_key)),
      cache(store, controller::trust_of(settings)),
      settings_(settings),
      links_(links) {
  if (!links.member.up()) return;
  const kube::Reply reply = base::run(links.member.client->get(
      cluster::lease_path(settings.leader_election.ns, cluster::election_lease_name(settings.cluster.name))));
  if (reply.ok()) lease = reply.json();
  const auto named = kube::annotation(lease, cluster::kStoreAnnotation);
  stale = store_problem.empty() && !named.empty() && !agent::is_named_store(store, named);
  controller::Record record(*links.member.client, settings, cache);
  try {
    const auto found = base::run(record.read(agent::went_without_record(named)));
    is_from_record = found.restored;
    stale &= !found.has_contents;
  } catch (const base::Error& error) {
    record_problem = error.what();
  }
}

void Snapshot::refresh() {
  if (links_.hub && !links_.hub->up()) base::fail("cannot reach the hub: {}", links_.hub->cause);
  if (const std::string why = links_.why_displaced(settings_.cluster.name); !why.empty())
    base::fail("the agent takes no Works from the hub: {}", why);
  // As the agent would. A store that the record has not put right is worse than none.
  if (stale && !is_from_record) controller::RecordRows(cache, false).forget_releases();
  auto overrides = agent::local_overrides(settings_, store);
  const auto source = agent::source_of_works(settings_, links_.hub ? &*links_.hub->client : nullptr, overrides,
                                             [this](const auto& visit) { cache.each_whole(visit); });
  controller::Intake intake(cache);
  base::run(source->list_once([&](const base::Json& work) { intake.take(work, source->is_folder()); }));
  intake.end_list(source->is_folder());
}

std::vector<controller::WorkEntryPtr> Snapshot::sorted() const {
  std::vector<controller::WorkEntryPtr> records;
  for (const auto& [name, record] : cache.entries()) records.push_back(record);
  std::ranges::sort(records, {}, &controller::WorkEntry::name);
  return records;
}

}  // namespace inspect
