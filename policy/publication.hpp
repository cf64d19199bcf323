#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "policy/holdings.hpp"
#include "policy/marks.hpp"
#include "policy/source.hpp"
#include "release/digest.hpp"

// What `publish` must do to one binding or Work of a hub, decided without touching it.
namespace policy {

// The label that says which set of files a binding or Work was published from.
inline constexpr std::string_view kPublishedSet = "worksync.io/published-set";
// The annotation "HASH/GENERATION/DIGEST": the spec that was published, the generation that the hub gave it, and for a
// Work the digest of what the hub stored. While the generation is that one, the metadata alone is enough to decide by.
inline constexpr std::string_view kPublishedSpec = "worksync.io/published-spec";
// The annotation of a Work that a publish is about to add to its list: the edition_of() the list that it will replace.
// Another publish sees by it that the Work must not be pruned.
inline constexpr std::string_view kWantedAfter = "worksync.io/wanted-after";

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
  // Of the Work once the step is taken.
  release::Digest digest;
};

// Throws base::Error if a hub would refuse the binding or Work for its size.
void require_storable(const base::Json& object);

// What a set has among one cluster's Works.
Holdings holdings_of(const HubObjects& works, std::string_view set);

// The ids of what was published earlier.
KnownIds published_ids(const HubObjects& hub);

// Whether it is the set's, alone or with others, and not being deleted.
bool is_held_by(const base::Json& on_hub, std::string_view set);

// Changes with each new spec of a hub's object, also if it is recreated, and not with its status. "none" for null.
std::string edition_of(const base::Json& on_hub);

// Of a whole Work.
release::Digest digest_of(const base::Json& whole);
// Equal for the Works of two sites that get the same objects.
std::uint64_t content_hash(base::Json& whole);

// Makes a rendered Work a member of the set's release, in the form in which a hub stores it. `wanted_after` is empty if
// the present list names the Work.
void make_member(base::Json& rendered, std::string_view set, std::string_view wanted_after);

// For one rendered object and the hub's object of that name, which is null if there is none and may lack its spec.
// With `digest`, a record on the hub that has another is not believed. Throws base::Error if the hub's is in the way.
PublishStep publish_step(base::Json rendered, const base::Json& on_hub, std::string_view set,
                         const std::optional<release::Digest>& digest = {});

// For a whole Work that has just been written: corrects kPublishedSpec if the hub stored it otherwise than foreseen.
PublishStep record_step(const base::Json& stored);

// For a Work that the input no longer gives, and that stays in the release as the hub has it.
PublishStep stay_step(const base::Json& on_hub, std::string_view set, std::string_view wanted_after);

// For one that the set no longer has.
PublishStep prune_step(const base::Json& on_hub, std::string_view set);

}  // namespace policy
