#include "controller/member_watches.hpp"

#include <algorithm>

#include "work/keys.hpp"

namespace controller {
namespace {

constexpr std::size_t kMostObjectsAtHand = 16;
// A watch by name hears of nothing else, but holds a stream, or over HTTP/1.1 a connection. Past this, one watch hears
// of the whole kind.
constexpr std::ptrdiff_t kMostWatchesByName = 8;

// In a field selector these three mean something.
std::string selector_value(std::string_view text) {
  std::string escaped;
  for (const char each : text) {
    if (each == '\\' || each == ',' || each == '=') escaped += '\\';
    escaped += each;
  }
  return escaped;
}

}  // namespace

struct MemberWatches::Followed {
  // With a name only if it follows that one object.
  kube::ObjectKey scope;
  bool read_only = false;
  // Hashes of the keys in the list under way.
  std::vector<std::uint64_t> listed;
  bool unserved = false;
  std::optional<kube::Watch> watch;
};

std::shared_ptr<void> MemberWatches::follow(const kube::Resource& resource, const kube::ObjectKey& key,
                                            bool read_only) {
  std::string id = read_only ? resource.path(key.ns, key.name) : resource.path();
  if (auto running = followed_[id].lock()) return running;
  const bool by_name = read_only && std::ranges::count_if(followed_, [](const auto& entry) {
                                      const auto running = entry.second.lock();
                                      return running && !running->scope.name.empty();
                                    }) < kMostWatchesByName;
  if (read_only && !by_name) {
    followed_.erase(id);
    id = resource.path() + "?all";
    if (auto running = followed_[id].lock()) return running;
  }

  auto made = std::make_shared<Followed>();
  followed_[id] = made;
  Followed* followed = made.get();
  followed->read_only = read_only;
  followed->scope = by_name ? key : kube::ObjectKey{.group = key.group, .kind = key.kind};
  kube::Selection selection{.path = resource.path(followed->scope.ns), .metadata_only = read_only && !by_name};
  if (by_name) selection.fields = "metadata.name=" + selector_value(key.name);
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
      .failed =
          [this, followed](const kube::Reply& reply) {
            // The kind's definition is gone, and so are its objects.
            if (reply.not_found() && !std::exchange(followed->unserved, true)) note_absences(*followed);
          }};
  followed->watch.emplace(member_, std::move(selection), std::move(handlers));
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
  if (change == kube::Change::deleted) cache_.orphans.remove(key);

  const Version version = change == kube::Change::deleted ? kAbsent : version_token(object);
  const bool has_owner =
      std::ranges::any_of(claimants, [&](const WorkEntryPtr& each) { return !each->find(key)->refused; });
  for (const auto& entry : claimants) {
    InventoryEntry& tracked = *entry->find(key);
    if (followed.read_only && !tracked.read_only) continue;
    // A refused Work must not race the holder to re-create the object. It is queued when the holder lets go.
    if (tracked.refused && has_owner && !entry->ticket().busy) continue;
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
  const bool by_name = !followed.scope.name.empty();
  const std::string wanted =
      by_name ? pack(followed.scope) : fmt::format("{}/{}/", followed.scope.group, followed.scope.kind);
  for (const auto& [name, entry] : cache_.entries()) {
    for (const auto& object : entry->objects()) {
      if (object.read_only != followed.read_only || (by_name ? object.key != wanted : !object.key.starts_with(wanted)))
        continue;
      const bool ever_looked_at = object.reported_version != 0 || entry->ticket().busy;
      if (ever_looked_at && !object.refused && !std::ranges::binary_search(listed, base::hash_text(object.key))) {
        entry->find(object.key)->observed_version = kAbsent;
        queue_.add_for_change(entry, object, Urgency::overdue);
      }
    }
  }
}

base::Json MemberWatches::take_seen(const InventoryEntry& object, std::string_view api_version) {
  auto entry = just_seen_.extract(object.key);
  if (entry.empty() || version_token(entry.mapped()) != object.observed_version ||
      object.observed_version <= object.reported_version)
    return nullptr;
  return kube::api_version_of(entry.mapped()) == api_version ? std::move(entry.mapped()) : nullptr;
}

void MemberWatches::tidy() {
  just_seen_.clear();
  std::erase_if(followed_, [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace controller
