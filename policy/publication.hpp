#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "policy/marks.hpp"

// What `publish` must do to a hub, decided without touching it.
namespace policy {

// The label that says which set of files a binding or Work was published from.
inline constexpr std::string_view kPublishedSet = "worksync.io/published-set";

// A hub's bindings and Works.
using HubObjects = std::map<kube::ObjectKey, base::Json>;

struct PublishStep {
  enum class Action : std::uint8_t { create, update, none, prune };

  Action action;
  // What to send; for `prune`, the object as the hub has it.
  base::Json object;
  // To start again from if the hub's object changes meanwhile.
  base::Json rendered;
};

struct Publication {
  // A step for each rendered object, in order.
  std::vector<PublishStep> wanted;
  // One for each that the set no longer has, Works first.
  std::vector<PublishStep> stale;
};

// The ids of what this set published earlier.
KnownIds published_ids(const HubObjects& hub, std::string_view set);

// For one rendered object and the hub's object of that name, if any.
// Throws base::Error if the hub's is not this set's, or is being deleted.
PublishStep publish_step(const base::Json& rendered, const base::Json* on_hub, std::string_view set);

// Throws base::Error naming all that are in the way.
Publication plan_publication(const std::vector<base::Json>& rendered, const HubObjects& hub, std::string_view set);

}  // namespace policy
