#include "controller/prerequisites.hpp"

namespace controller {

void Prerequisites::await(const WorkEntryPtr& entry, Names namespaces, Names groups) {
  // Outside the scope they are not read, and the Work's retries find them.
  if (!member_.scope.has_cluster_kind("", "Namespace")) namespaces.clear();
  if (!member_.scope.has_cluster_kind("apiextensions.k8s.io", "CustomResourceDefinition")) groups.clear();
  enter(namespaces_, entry, std::move(namespaces), "v1", "namespaces");
  enter(groups_, entry, std::move(groups), "apiextensions.k8s.io/v1", "customresourcedefinitions");
}

void Prerequisites::enter(Room& room, const WorkEntryPtr& entry, Names awaited, std::string_view api_version,
                          std::string_view plural) {
  room.waiting.erase(entry->name);
  if (awaited.empty()) return;
  room.waiting[entry->name] = {entry, std::move(awaited)};
  if (room.watch) return;
  kube::WatchHandlers handlers{.changed = [this, &room](kube::Change change, const base::Json& object) {
    if (change != kube::Change::deleted) arrived(room, kube::name_of(object));
  }};
  room.watch.emplace(member_.client,
                     kube::Selection{.path = kube::api_path(api_version, plural), .metadata_only = true},
                     std::move(handlers));
}

void Prerequisites::arrived(Room& room, std::string_view name) {
  // A CRD's name is its plural, a dot and its group.
  if (&room == &groups_) name.remove_prefix(name.find('.') + 1);
  for (const auto& [work, waiter] : room.waiting) {
    const auto entry = waiter.second.contains(name) ? waiter.first.lock() : nullptr;
    if (!entry) continue;
    if (&room == &groups_) member_.discovery.forget(name);
    // Discovery lags a little behind a CRD, so the quick first retries are due again.
    entry->field_retries.hurry();
    queue_.add_afresh(entry, Urgency::overdue);
  }
}

void Prerequisites::tidy() {
  for (Room* room : {&namespaces_, &groups_}) {
    std::erase_if(room->waiting, [](const auto& entry) { return entry.second.first.expired(); });
    if (room->waiting.empty()) room->watch.reset();
  }
}

}  // namespace controller
