#include "controller/revisions.hpp"

#include <algorithm>

namespace controller {

release::Digest Revisions::add_newest(WorkEntry& entry, std::string text, std::int64_t generation) {
  const release::Digest digest = add_mix(entry, std::move(text));
  std::iter_swap(entry.revisions.begin(),
                 std::ranges::find(entry.revisions, digest, &WorkEntry::StoredRevision::digest));
  entry.revisions.front().generation = generation;
  return digest;
}

release::Digest Revisions::add_mix(WorkEntry& entry, std::string text) {
  const auto digest = release::Digest::of(text);
  if (entry.has_revision(digest)) return digest;
  entry.revisions.push_back({digest});
  store_.put(store::Table::revisions, digest.hex(), std::move(text));
  return digest;
}

base::Json Revisions::load(const release::Digest& digest) {
  return base::parse_json(store_.get(store::Table::revisions, digest.hex()).value_or("null"));
}

void Revisions::collect(WorkEntry& entry, const WorkEntry* list) {
  const release::Member* listed = list != nullptr ? list->list->member(entry.name) : nullptr;
  for (auto index = std::ssize(entry.revisions) - 1; index > 0; --index) {
    const release::Digest digest = entry.revisions[index].digest;
    if (digest == entry.accepted || release::names(entry.in_force, entry.name, &digest) ||
        (list != nullptr && release::names(list->in_force, entry.name, &digest)) ||
        (listed != nullptr && listed->digest == digest))
      continue;
    store_.erase(store::Table::revisions, digest.hex());
    entry.revisions.erase(entry.revisions.begin() + index);
  }
}

std::int64_t generation_of(const WorkEntry& entry, const release::Digest* digest) {
  if (digest == nullptr) return 0;
  const auto found = std::ranges::find(entry.revisions, *digest, &WorkEntry::StoredRevision::digest);
  return found == entry.revisions.end() ? 0 : found->generation;
}

}  // namespace controller
