#pragma once

#include <string>
#include <vector>

#include "kube/json_patch.hpp"

// What an update takes from the live object whoever wrote it: metadata, and the fields that the user left to the
// member.
namespace apply {

// The manifest with the live object's version, and the labels and annotations of other people.
kube::Json merged_with_live(const kube::Json& manifest, const kube::Json& live);

// Whether merged_with_live() could take anything but the version from `live`, for this or a later manifest.
bool has_others_metadata(const kube::Json& live, const kube::Json& manifest);

// Gives each of these fields the value that the member has, or none if it has none.
void take_ignored_fields(kube::Json& desired, const kube::Json& live, const std::vector<kube::Pointer>& ignored);

// It has the label that its watch selects, and the manifest's control annotations.
bool has_current_marks(const kube::Json& live, const kube::Json& manifest);

// The live object with only the manifest's marks of ownership laid over it.
kube::Json restamped(const kube::Json& live, const kube::Json& manifest);

// An object without its status and the server's bookkeeping.
kube::Json content_of(const kube::Json& object);

// JSON pointers to where two values differ, at most `limit` of them.
std::vector<std::string> changed_fields(const kube::Json& before, const kube::Json& after, std::size_t limit);

}  // namespace apply
