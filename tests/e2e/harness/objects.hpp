#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "base/time.hpp"
#include "kube/object.hpp"

namespace e2e {

using base::Json;

// The object with a JSON merge patch laid over it.
Json merged(Json object, const Json& patch);
Json annotated(Json object, std::string_view key, std::string_view value);
// The manifest, asking to take over an object that is in its way.
Json overwriting(Json manifest);

// A merge patch that sets one field: `setting({"data", "value"}, "edited")`.
template <class Value>
Json setting(base::Path path, const Value& value) {
  Json patch;
  base::ensure(patch, path) = value;
  return patch;
}

Json namespace_object(std::string_view name);

// A value for `changeWindows`: one window of an hour, which opens after this time, to the minute.
Json window_opening_in(std::chrono::seconds time);

// Of a condition; empty if the object has none of this type.
std::string condition_status(const Json& object, std::string_view type);
std::string condition_reason(const Json& object, std::string_view type);
std::string condition_message(const Json& object, std::string_view type);

// Whether a Work's `Applied` has this status, for the Work's present generation.
bool is_judged(const Json& work, std::string_view status);

// The entry of a Work's manifestStatuses for the manifest at this position, or null.
Json manifest_status(const Json& work, int ordinal = 0);

}  // namespace e2e
