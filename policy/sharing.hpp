#pragma once

#include <set>
#include <string>

#include "policy/publication.hpp"

// Two vendors' bundles often bring the same Namespace. Each set then has a Work of its own for it.
namespace policy {

// Whether a Namespace is all that a Work or binding is about.
bool is_for_a_namespace(const Json& object);

// What a set adds to the name of a Work whose plain name it cannot have.
std::string suffix_for(std::string_view set);

// Gives a Namespace's Work the set's own name and id, if it has had them or the plain name is another's.
void avoid_other_sets(Json& rendered, std::string_view set, const HubObjects& on_hub);
// For a signed release, in which no name may depend on the hub: does so to every Namespace that is a template.
void avoid_any_other_set(Json& rendered, std::string_view set);

// Version 0.1.0 merged several sets' Namespace into one Work or binding, and gave it this annotation: a JSON object
// with a key for each set. It keeps its spec while each set but the last leaves it for a Work of its own.
inline constexpr std::string_view kSharedBy = "worksync.io/shared-by";

// Throws base::Error if the annotation is unreadable.
std::set<std::string, std::less<>> sharers_of(const Json& on_hub);
bool is_shared_beyond(const Json& on_hub, std::string_view set);
Json without_sharer(Json on_hub, std::string_view set);

}  // namespace policy
