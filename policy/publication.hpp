#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "policy/holdings.hpp"
#include "policy/marks.hpp"
#include "policy/source.hpp"

// What `publish` must do to one binding or Work of a hub, decided without touching it.
namespace policy {

// The label that says which set of files a binding or Work was published from.
inline constexpr std::string_view kPublishedSet = "worksync.io/published-set";
// The annotation "HASH/GENERATION": the spec that was published, and the generation that the hub gave it. While the
// generation is that one, the metadata alone tells whether the spec is up to date.
inline constexpr std::string_view kPublishedSpec = "worksync.io/published-spec";

// Some of a hub's bindings and Works, without their specs.
using HubObjects = std::map<kube::ObjectKey, base::Json>;

struct PublishStep {
  enum class Action : std::uint8_t {
    none,
    // Decide again, with the hub's object whole.
    read,
    create,
    update,
    // A pruned Work still waits for its site's agent. Let it go without that, and create this one in its place.
    replace,
    prune,
  };

  Action action = Action::none;
  // What to send; for `none` and `prune`, the object as the hub has it.
  base::Json object;
  // For `replace`: a Work to create and delete at once, by which the agent still removes the objects that only the old
  // Work had. Null if there are none.
  base::Json leftovers;
  Warnings warnings;
};

// Throws base::Error if a hub would refuse the binding or Work for its size.
void require_storable(const base::Json& object);

// What a set has among one cluster's Works.
Holdings holdings_of(const HubObjects& works, std::string_view set);

// The ids of what was published earlier.
KnownIds published_ids(const HubObjects& hub);

// Whether it is the set's, alone or with others, and not being deleted.
bool is_held_by(const base::Json& on_hub, std::string_view set);

// The hash in kPublishedSpec, or empty.
std::string_view published_hash(const base::Json& object);

// For one rendered object and the hub's object of that name, which is null if there is none and may lack its spec.
// Throws base::Error if the hub's is in the way.
PublishStep publish_step(base::Json rendered, const base::Json& on_hub, std::string_view set);

// For one that the set no longer gives.
PublishStep prune_step(const base::Json& on_hub, std::string_view set);

}  // namespace policy
