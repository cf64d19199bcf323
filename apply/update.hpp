#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apply/manifest.hpp"
#include "interpret/interpreter.hpp"

// What to write over a live object, and whether it has drifted.
namespace apply {

// The manifest with the live object's version, finalizers and owners, and the labels and annotations of other people.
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

// The part of a live object that the Work answers for. Its hash is the fingerprint by which drift is judged.
kube::Json governed_part(const kube::Json& live, const Manifest& manifest, const interpret::Interpreter& interpreter);

// JSON pointers to where two values differ, at most `limit` of them.
std::vector<std::string> changed_fields(const kube::Json& before, const kube::Json& after, std::size_t limit);

}  // namespace apply
