#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"

// Which parts of a live object stand for which parts of a manifest.
namespace apply {

// Null, or what a server leaves out of the object that it stores: false, 0, "" and what holds only those.
bool is_blank(const base::Json& value);

// Equal, or one amount in two spellings, such as 0.5 and 500m.
bool is_equivalent(const base::Json& stated, const base::Json& live);

// For each live entry, the index of the stated entry that it is. `keys` tell the entries apart, if the list has any.
// If as many entries that `may_guess` accepts are left over as stated ones, they are paired in order.
std::vector<std::optional<std::size_t>> match_entries(const base::Array& stated, const base::Array& live,
                                                      const std::vector<std::string>& keys,
                                                      const std::function<bool(const base::Json& entry)>& may_guess);

}  // namespace apply
