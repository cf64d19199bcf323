#pragma once

#include <cstdint>

#include "base/json.hpp"

// Tells from a Work's metadata alone whether the stored copy is still good, so that a manifest crosses the link once.
namespace controller {

// Of a Work's metadata. 0: not known.
struct SeenMetadata {
  std::uint64_t version = 0;
  std::int64_t generation = 0;
  // Hashes: of the entries in managedFields that say who wrote its status and when, and of all that is not bookkeeping.
  std::uint64_t status_writers = 0;
  std::uint64_t metadata = 0;

  static SeenMetadata of(const base::Json& work);
  bool operator==(const SeenMetadata&) const = default;
};

// `began_deletion`: the stored Work is not being deleted, and this one is. `history_doubted`: the hub may have been
// restored, so a generation may have been used twice.
bool is_copy_good(const SeenMetadata& stored, const SeenMetadata& now, bool began_deletion, bool history_doubted);

}  // namespace controller
