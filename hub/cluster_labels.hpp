#pragma once

#include "base/json.hpp"

// The labels of the input's Clusters are written to the hub's, so that they can live with the input.
namespace hub {

// Followed by a set's name, the annotation of a Cluster that lists the label keys which that set has written.
inline constexpr std::string_view kPublishedLabels = "labels.worksync.io/";

// Gives `on_hub` the labels of `written`, and takes off those that this set alone wrote and `written` no longer has.
// Returns the merge patch that does the same, or null if nothing changes.
base::Json relabel(base::Json& on_hub, const base::Json& written, std::string_view set);

}  // namespace hub
