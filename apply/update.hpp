#pragma once

#include <string>
#include <vector>

#include "base/json_patch.hpp"

// What an update takes from the live object whoever wrote it: metadata, and the fields that the user left to the
// member.
namespace apply {

// The manifest with the live object's version, and the labels and annotations of other people.
base::Json merged_with_live(const base::Json& manifest, const base::Json& live);

// Whether merged_with_live() could take anything but the version from `live`, for this or a later manifest.
bool has_others_metadata(const base::Json& live, const base::Json& manifest);

// Gives each of these fields the value that the member has, or none if it has none.
void take_ignored_fields(base::Json& desired, const base::Json& live, const std::vector<base::Pointer>& ignored);

// It has the label that its watch selects, and the manifest's control annotations.
bool has_current_marks(const base::Json& live, const base::Json& manifest);

// The live object with only the manifest's marks of ownership laid over it.
base::Json restamped(const base::Json& live, const base::Json& manifest);

// An object without its status and the server's bookkeeping.
base::Json content_of(const base::Json& object);

// JSON pointers to where two values differ, at most `limit` of them.
std::vector<std::string> changed_fields(const base::Json& before, const base::Json& after, std::size_t limit);

}  // namespace apply
