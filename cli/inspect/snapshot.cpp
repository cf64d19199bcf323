#include "cli/inspect/snapshot.hpp"

#include <algorithm>

#include "agent/site.hpp"
#include "agent/tenure.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace cli {
namespace {

store::Store copy_or_blank(const std::filesystem::path& directory, std::string& problem) {
  try {
    if (directory.empty()) base::fail("no state directory is set");
    return store::Store::copy_of(directory);
  } catch (const base::Error& error) {
    problem = error.what();
    return store::Store::blank();
  }
}

}  // namespace

Snapshot::Snapshot(const config::Settings& settings, Links& links)
    : store(copy_or_blank(settings.state_directory, store_problem)), cache(store), settings_(settings), links_(links) {
  if (!links.member.up()) return;
  const kube::Reply reply = base::run(links.member.client->get(
      cluster::lease_path(settings.leader_election.ns, cluster::election_lease_name(settings.cluster.name))));
  try {
    lease = reply.json();
  } catch (const base::Error&) {
    return;
  }
  const auto named = kube::annotation(lease, cluster::kStoreAnnotation);
  stale = store_problem.empty() && !named.empty() && !agent::is_named_store(store, named);
}

void Snapshot::refresh() {
  if (links_.hub) {
    list_hub();
  } else {
    const policy::Rendering rendering = agent::works_in(policy::read_folder(settings_.directory), settings_);
    agent::LocalOverrides(settings_, store).set_cluster_labels(base::fields(rendering.cluster, {"metadata", "labels"}));
    for (const auto& work : rendering.works) take(work);
  }
  for (const auto& record : sorted()) {
    if (record->in_list) continue;
    if (links_.hub || !record->from_folder) {
      cache.drop(*record);
    } else if (const base::Json work = cache.body(*record); !work.is_null()) {
      take(controller::marked_as_deleted(work));
    }
  }
}

void Snapshot::list_hub() {
  if (!links_.hub->up()) base::fail("cannot reach the hub: {}", links_.hub->cause);
  const kube::Selection works{
      .path = kube::api_path(work::kApiVersion, "works", work::execution_space(settings_.cluster.name))};
  const kube::Reply reply =
      base::run(kube::list(*links_.hub->client, works, [this](const base::Json& work) { take(work); }));
  if (!reply.ok()) base::fail("cannot list the Works on the hub: {}", reply.problem());
}

void Snapshot::take(const base::Json& work) {
  if (const auto known = cache.find(kube::name_of(work)); known && controller::WorkCache::is_replaced_by(*known, work))
    cache.drop(*known);
  cache.take(work, !links_.hub).record->in_list = true;
}

std::vector<controller::WorkEntryPtr> Snapshot::sorted() const {
  std::vector<controller::WorkEntryPtr> records;
  for (const auto& [name, record] : cache.records()) records.push_back(record);
  std::ranges::sort(records, {}, &controller::WorkEntry::name);
  return records;
}

}  // namespace cli
