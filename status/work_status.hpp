#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "interpret/interpreter.hpp"
#include "kube/object.hpp"
#include "status/readiness.hpp"

// What a Work's status should say. Nothing here does I/O.
namespace status {

inline constexpr std::string_view kApplied = "Applied";
inline constexpr std::string_view kDispatching = "Dispatching";
inline constexpr std::string_view kReady = "Ready";
inline constexpr std::string_view kDeleted = "Deleted";
inline constexpr std::string_view kDeletionHeld = "DeletionHeld";
inline constexpr std::string_view kDeletionFailed = "DeletionFailed";
inline constexpr std::string_view kOutOfScope = "OutOfScope";
inline constexpr std::string_view kUntrusted = "Untrusted";
inline constexpr std::string_view kRolledBack = "RolledBack";

struct Condition {
  std::string_view type;
  bool is_true = false;
  std::string_view reason;
  std::string message;
};

Condition dispatching(bool suspended);
// `remarks` say where objects are not quite their manifests.
Condition applied(bool recreated, const std::vector<std::string>& remarks = {});
// The remarks in the message of such a condition.
std::string_view remarks_in(std::string_view message);
// Each cause begins with its object's name.
Condition ready(std::vector<Readiness> objects);
// `problems` has one entry for each manifest that failed.
Condition not_applied(const std::vector<std::string>& problems, std::size_t manifests, bool recreating);
// `problems` are those of the revision that is back in force.
Condition rolled_back(std::string cause, const std::vector<std::string>& problems);
Condition deletion_refused(const std::vector<std::string>& problems);
Condition deletion_held(const std::vector<std::string>& objects);
Condition deletion_waits(const std::vector<std::string>& objects);

using kube::find_condition;
bool is_deletion_blocked(const base::Json& status);
bool is_applied(const base::Json& status, std::int64_t generation);
// The reason of the condition of this type if it is False, or else empty.
std::string_view why_false(const base::Json& status, std::string_view type);
// Says whether the status, reason or message changed. `now` is a timestamp.
bool put_work_condition(base::Json& status, const Condition& condition, std::int64_t generation, std::string_view now);
void remove_condition(base::Json& status, std::string_view type);
// Makes the conditions that others write, and only those, the same as on the hub.
void take_foreign_conditions(base::Json& status, const base::Json& on_hub);

// An entry of manifestStatuses. Its health is Unknown until reflect_into().
base::Json manifest_status(std::size_t ordinal, std::string_view api_version, const kube::ObjectKey& key);
// In `identifier.resource`, which Karmada leaves empty. It tells an agent without the store never to delete the object.
void mark_read_only(base::Json& entry);
bool is_read_only(const base::Json& entry);
void reflect_into(base::Json& entry, interpret::Reflection reflection);
// The status and health that another entry has.
void carry_over(base::Json& entry, const base::Json& earlier);
kube::ObjectKey key_of_entry(const base::Json& entry);
// For a hub that refuses the whole because of one object's status.
base::Json without_reflected_statuses(base::Json status);

}  // namespace status
