#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

// JSON Pointer (RFC 6901) and JSON Patch (RFC 6902). Errors name paths, never values.
namespace base {

using Pointer = std::vector<std::string>;

// Empty unless the text is "" or starts with "/".
std::optional<Pointer> parse_pointer(std::string_view text);
// A key as one step of a pointer, with its leading "/".
std::string pointer_step(std::string_view key);
// The item that a step names in a list of this size. As in Karmada's patches, -1 is the last.
std::optional<std::size_t> list_index(std::string_view step, std::size_t size);

const Json* find_at(const Json& root, const Pointer& pointer);
Json* find_at(Json& root, const Pointer& pointer);
// Makes maps of missing or null parents. False, with nothing changed, if a scalar or a list's end is in the way.
bool set_at(Json& root, const Pointer& pointer, Json value);
// Keeps the order of the rest. Says whether there was something to remove.
bool remove_at(Json& root, const Pointer& pointer);

// Visits each innermost place where two values differ, in the order of keys. A null pointer is a value that is absent.
using DifferenceVisitor = std::function<void(const std::string& pointer, const Json* before, const Json* after)>;
void for_each_difference(const Json* before, const Json* after, const DifferenceVisitor& visit,
                         const std::string& pointer = "");

// One "add", "replace" or "remove". Throws Error, with nothing changed.
void patch_at(Json& root, std::string_view operation, std::string_view path, Json value);
// A list of operations of all six kinds. Throws Error, with nothing changed.
void apply_json_patch(Json& root, const Json& operations);

}  // namespace base
