#pragma once

#include "controller/work_entry.hpp"
#include "store/store.hpp"

namespace controller {

// The revisions of Works, each stored once under its digest.
class Revisions {
 public:
  explicit Revisions(store::Store& store) : store_(store) {}

  // `text` is from release::revision_of(). The revision is the Work's newest, unless it is a mix of two.
  release::Digest add_newest(WorkEntry& entry, std::string text, std::int64_t generation);
  release::Digest add_mix(WorkEntry& entry, std::string text);
  // Null if the store has lost it.
  base::Json load(const release::Digest& digest);
  // Erases the Work's revisions that nothing needs. `list` is the entry of its set's list, or null.
  void collect(WorkEntry& entry, const WorkEntry* list);

 private:
  store::Store& store_;
};

// 0 if no generation of the Work had this revision, or `digest` is null.
std::int64_t generation_of(const WorkEntry& entry, const release::Digest* digest);

}  // namespace controller
