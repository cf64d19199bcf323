#pragma once

#include <string>

#include "apply/manifest.hpp"

// What a member's refusal means. Servers give no reason code for these, so the words of the message decide.
namespace apply {

// The object is valid, but cannot be changed so in place.
bool is_immutable_change(std::string_view message);
// Another object has the port, the quota or the host that this one needs.
bool is_contention(std::string_view message);
// A quota may be freed, and a Namespace that is being deleted may be recreated.
bool is_passing_refusal(std::string_view message);

// Whether `other` is the object that the message is about.
bool is_blocked_by(const Manifest& manifest, const base::Json& other, std::string_view message);

// Why this change must not be sent, though the server would answer it with success. Empty if it may.
std::string silent_refusal(const base::Json& desired, const base::Json& live);

// Why `worksync.io/recreate` never deletes this object, or empty.
std::string why_never_recreated(const base::Json& live);

// The object without the addresses and ports that only one Service at a time can have.
base::Json without_allocations(base::Json object);

}  // namespace apply
