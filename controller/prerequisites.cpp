#include "controller/prerequisites.hpp"

namespace controller {

void Prerequisites::await_namespace(const std::string& name, const WorkEntryPtr& record) {
  enter(namespaces_, name, record);
}

void Prerequisites::await_group(const std::string& group, const WorkEntryPtr& record) {
  // No CRD can have a group without a dot.
  if (group.find('.') != std::string::npos) enter(groups_, group, record);
}

void Prerequisites::enter(Room& room, const std::string& awaited, const WorkEntryPtr& record) {
  record->awaiting = true;
  room.waiting[awaited][record->name] = record;
  if (room.watch) return;
  kube::Selection selection{.path = &room == &groups_
                                        ? kube::api_path("apiextensions.k8s.io/v1", "customresourcedefinitions")
                                        : kube::api_path("v1", "namespaces"),
                            .metadata_only = true};
  kube::WatchHandlers handlers{.changed = [this, &room](kube::Change change, const base::Json& object) {
    if (change != kube::Change::deleted) arrived(room, kube::name_of(object));
  }};
  room.watch.emplace(member_.client, std::move(selection), std::move(handlers));
}

void Prerequisites::arrived(Room& room, std::string_view name) {
  // A CRD's name is its plural, a dot and its group.
  if (&room == &groups_) name.remove_prefix(name.find('.') + 1);
  const auto found = room.waiting.find(name);
  if (found == room.waiting.end()) return;
  if (&room == &groups_) member_.discovery.forget(name);
  for (const auto& [work, waiter] : found->second) {
    if (const auto record = waiter.lock()) {
      // Discovery lags a little behind a CRD, so the quick first retries are due again.
      record->failures = 0;
      record->retry_fields_at = {};
      record->quick_field_retries = 2;
      queue_.add(record, Urgency::overdue);
    }
  }
}

void Prerequisites::tidy() {
  for (Room* room : {&namespaces_, &groups_}) {
    for (auto& [awaited, waiters] : room->waiting) {
      std::erase_if(waiters, [](const auto& entry) {
        const auto record = entry.second.lock();
        return !record || record->gone || (!record->awaiting && !record->busy);
      });
    }
    std::erase_if(room->waiting, [](const auto& entry) { return entry.second.empty(); });
    if (room->waiting.empty()) room->watch.reset();
  }
}

}  // namespace controller
