#pragma once

#include "store/database.hpp"

namespace store {

// Replaces `file`, which `old` has open, with a copy that is sealed with the first key. The copy is a new file, so no
// free page and no log keeps anything of the old one, and it takes the old one's place in one rename.
void convert(Database old, const std::filesystem::path& file, const Keys& keys);

// What a conversion that was killed has left.
void remove_draft(const std::filesystem::path& file);

// Whether the header says so, since SQLite may refuse to open a damaged file.
bool looks_sealed(const std::filesystem::path& file);

}  // namespace store
