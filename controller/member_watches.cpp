#include "controller/member_watches.hpp"

#include <algorithm>

#include "work/keys.hpp"

namespace controller {
namespace {

constexpr std::size_t kMostObjectsAtHand = 16;
// A watch by name hears of nothing else, but holds a stream, or over HTTP/1.1 a connection. Past this, one watch hears
// of the whole kind.
constexpr std::ptrdiff_t kMostWatchesByName = 8;

}  // namespace

std::string selecting_name(std::string_view name) {
  std::string selector = "metadata.name=";
  for (const char each : name) {
    if (each == '\\' || each == ',' || each == '=') selector += '\\';
    selector += each;
  }
  return selector;
}

struct MemberWatches::Followed {
  // With a name only if it follows that one object.
  kube::ObjectKey scope;
  bool read_only = false;
  // Hashes of the keys in the list under way.
  std::vector<std::uint64_t> listed;
  bool unserved = false;
  bool current = false;
  std::optional<kube::Watch> watch;

  // What the keys of its objects begin with.
  [[nodiscard]] std::string prefix() const {
    return scope.ns.empty() && scope.name.empty() ? fmt::format("{}/{}/", scope.group, scope.kind) : pack(scope);
  }
  [[nodiscard]] bool covers(const InventoryEntry& object, const std::string& keys) const {
    return object.read_only == read_only && (scope.name.empty() ? object.key.starts_with(keys) : object.key == keys);
  }
};

std::shared_ptr<void> MemberWatches::follow(const kube::Resource& resource, const kube::ObjectKey& key,
                                            bool read_only) {
  const std::string ns = member_.scope.has_every_namespace() ? "" : key.ns;
  std::string id = read_only ? resource.path(key.ns, key.name) : resource.path(ns);
  if (auto running = followed_[id].lock()) return running;
  const bool by_name = read_only && std::ranges::count_if(followed_, [](const auto& entry) {
                                      const auto running = entry.second.lock();
                                      return running && !running->scope.name.empty();
                                    }) < kMostWatchesByName;
  if (read_only && !by_name) {
    followed_.erase(id);
    id = resource.path(ns) + "?all";
    if (auto running = followed_[id].lock()) return running;
  }

  auto made = std::make_shared<Followed>();
  followed_[id] = made;
  Followed* followed = made.get();
  followed->read_only = read_only;
  followed->scope = by_name ? key : kube::ObjectKey{.group = key.group, .kind = key.kind, .ns = ns};
  kube::Selection selection{.path = resource.path(followed->scope.ns), .metadata_only = read_only && !by_name};
  if (by_name) selection.fields = selecting_name(key.name);
  if (!read_only) selection.labels = fmt::format("{}=true", work::kManaged);
  kube::WatchHandlers handlers{
      .list_started = [followed] { followed->listed.clear(); },
      .changed = [this, followed](kube::Change change,
                                  const base::Json& object) { observe(*followed, change, object); },
      .list_finished =
          [this, followed] {
            followed->unserved = false;
            note_absences(*followed);
          },
      .current = [followed](bool is_current) { followed->current = is_current; },
      .failed =
          [this, followed](const kube::Reply& reply) {
            // The kind's definition is gone, and so are its objects.
            if (reply.not_found() && !std::exchange(followed->unserved, true)) note_absences(*followed);
            // Without the right to watch, each of its retries has the objects read instead.
            if (reply.forbidden()) look_again(*followed);
          }};
  followed->watch.emplace(member_.client, std::move(selection), std::move(handlers));
  return made;
}

void MemberWatches::observe(Followed& followed, kube::Change change, const base::Json& object) {
  const std::string key = pack({.group = followed.scope.group,
                                .kind = followed.scope.kind,
                                .ns = std::string(kube::namespace_of(object)),
                                .name = std::string(kube::name_of(object))});
  const auto claimants = cache_.claimants(key);
  if (followed.read_only && claimants.empty()) return;
  if (change == kube::Change::listed) followed.listed.push_back(base::hash_text(key));
  // An object that loses our label leaves the watch too, so only a read can tell that an orphan is gone.
  if (change == kube::Change::deleted) cache_.orphans.check_soon(key);
  if (!followed.read_only && !claimants.empty()) {
    const base::Json absent;
    pauses_.note(key, change == kube::Change::deleted ? absent : object);
    removed_jobs_.erase(key);
    if (change == kube::Change::deleted && apply::runs_to_completion(followed.scope)) removed_jobs_[key] = object;
  }

  const plan::Version version = change == kube::Change::deleted ? plan::kAbsent : plan::version_token(object);
  const bool has_owner =
      std::ranges::any_of(claimants, [&](const WorkEntryPtr& each) { return !each->find(key)->refused; });
  for (const auto& entry : claimants) {
    InventoryEntry& tracked = *entry->find(key);
    if (followed.read_only && !tracked.read_only) continue;
    // A refused Work must not race the owner to recreate the object. It is queued when the owner lets go.
    if (tracked.refused && has_owner && !entry->queue.busy) continue;
    const bool newer =
        change == kube::Change::updated && kube::version_number(kube::version_of(object)) > tracked.reported_version;
    tracked.observed_version = version;
    const bool queued =
        queue_.add_for_change(entry, tracked, change == kube::Change::listed ? Urgency::overdue : Urgency::fresh);
    if (queued && newer && (just_seen_.size() < kMostObjectsAtHand || just_seen_.contains(key)))
      just_seen_[key] = object;
  }
}

void MemberWatches::note_absences(Followed& followed) {
  std::vector<std::uint64_t> listed = std::exchange(followed.listed, {});
  std::ranges::sort(listed);
  const std::string keys = followed.prefix();
  for (const auto& [name, entry] : cache_.entries()) {
    for (const auto& object : entry->objects) {
      if (!followed.covers(object, keys)) continue;
      const bool ever_looked_at = object.reported_version != 0 || entry->queue.busy;
      if (ever_looked_at && !object.refused && !std::ranges::binary_search(listed, base::hash_text(object.key))) {
        entry->find(object.key)->observed_version = plan::kAbsent;
        queue_.add_for_change(entry, object, Urgency::overdue);
      }
    }
  }
}

void MemberWatches::look_again(const Followed& followed) {
  const std::string keys = followed.prefix();
  for (const auto& [name, entry] : cache_.entries()) {
    for (const auto& object : entry->objects) {
      if (entry->queue.busy || !followed.covers(object, keys)) continue;
      entry->find(object.key)->begin_look();
      queue_.add(entry, Urgency::backlog);
    }
  }
}

base::Json MemberWatches::removed_job(const std::string& key) const {
  return removed_jobs_.contains(key) ? removed_jobs_.at(key) : base::Json();
}

bool MemberWatches::is_followed(const InventoryEntry& object) {
  // An object that has lost our label is as good as deleted to the watch.
  const bool vanished = object.observed_version == plan::kAbsent && object.reported_version != plan::kAbsent;
  return object.watch && static_cast<const Followed*>(object.watch.get())->current && !vanished;
}

base::Json MemberWatches::take_seen(const InventoryEntry& object, std::string_view api_version) {
  auto entry = just_seen_.extract(object.key);
  if (entry.empty() || plan::version_token(entry.mapped()) != object.observed_version ||
      object.observed_version <= object.reported_version)
    return nullptr;
  return kube::api_version_of(entry.mapped()) == api_version ? std::move(entry.mapped()) : nullptr;
}

void MemberWatches::tidy() {
  just_seen_.clear();
  std::erase_if(removed_jobs_, [this](const auto& job) {
    const auto has_reported = [&](const WorkEntryPtr& entry) { return entry->find(job.first)->is_untouched(); };
    return std::ranges::all_of(cache_.claimants(job.first), has_reported);
  });
  std::erase_if(followed_, [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace controller
