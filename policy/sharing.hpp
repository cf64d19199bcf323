#pragma once

#include <map>
#include <string>

#include "policy/source.hpp"

// Two vendors' bundles often bring the same Namespace. It has one Work at each site, and each set has a part in that.
namespace policy {

// The annotation of a Work or binding that several sets hold: a JSON object with what each of them rendered.
inline constexpr std::string_view kSharedBy = "worksync.io/shared-by";

// By the name of the set.
using SetParts = std::map<std::string, Json, std::less<>>;

// The Namespace that is all that a Work or binding is about, or empty.
std::string_view sole_namespace_in(const Json& object);

// What a set rendered: the spec and Karmada's marks, without what others have added on the hub.
Json set_part_of(const Json& object);

// Empty unless several sets hold it.
SetParts parts_in(const Json& on_hub);

// The first set's part, with the labels and annotations that the others give the Namespace. It does not depend on which
// set is published last, so none of them rewrites another's. If there are several, kSharedBy records them.
Json combined(const SetParts& parts, Warnings& warnings);

}  // namespace policy
