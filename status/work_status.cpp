#include "status/work_status.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.hpp"

namespace status {
namespace {

using base::Json;

constexpr std::string_view kReadOnlyMark = "read-only";
constexpr std::string_view kAppliedMessage = "Manifest has been successfully applied";
constexpr std::string_view kBeforeRemarks = ". ";
constexpr std::size_t kMostUnreadyNamed = 10;
// The Work CRD's limit.
constexpr std::size_t kLongestMessage = 32768;

std::string as_one_text(const std::vector<std::string>& problems) {
  return problems.size() == 1 ? problems.front() : fmt::format("[{}]", fmt::join(problems, ", "));
}

bool is_ours(const Json& condition) {
  const auto type = base::text(condition, {"type"});
  return type == kApplied || type == kReady || type == kDispatching || type == kDeleted;
}

base::Array& conditions_of(Json& status) {
  Json& conditions = base::ensure(status, {"conditions"});
  return conditions.is_array() ? conditions.get_array() : conditions.emplace_array();
}

}  // namespace

Condition dispatching(bool suspended) {
  if (suspended) return {kDispatching, false, "SuspendDispatching", "Work dispatching is in a suspended state."};
  return {kDispatching, true, "Dispatching", "Work is being dispatched to member clusters."};
}

Condition applied(bool recreated, const std::vector<std::string>& remarks) {
  std::string message(kAppliedMessage);
  if (!remarks.empty()) message.append(kBeforeRemarks).append(as_one_text(remarks));
  return {kApplied, true, recreated ? "ReCreateSuccessful" : "AppliedSuccessful", std::move(message)};
}

std::string_view remarks_in(std::string_view message) {
  const std::size_t opening = kAppliedMessage.size() + kBeforeRemarks.size();
  return message.starts_with(kAppliedMessage) && message.size() > opening ? message.substr(opening) : "";
}

Condition ready(std::vector<Readiness> objects) {
  using State = Readiness::State;
  std::erase_if(objects, [](const Readiness& each) { return each.state == State::ready; });
  if (objects.empty()) return {kReady, true, "Ready", "All objects are ready"};
  std::vector<std::string> causes;
  std::size_t room_for_evidence = kMostEvidence;
  for (const bool failed : {true, false}) {
    for (auto& each : objects) {
      if ((each.state == State::failed) != failed || causes.size() == kMostUnreadyNamed) continue;
      causes.push_back(std::move(each.cause));
      if (each.evidence.empty() || each.evidence.size() > room_for_evidence) continue;
      causes.back() += "; " + each.evidence;
      room_for_evidence -= each.evidence.size();
    }
  }
  if (objects.size() > causes.size()) causes.push_back(fmt::format("and {} more", objects.size() - causes.size()));
  const bool any_failed = std::ranges::count(objects, State::failed, &Readiness::state) > 0;
  return {kReady, false, any_failed ? "Failed" : "Progressing", as_one_text(causes)};
}

Condition not_applied(const std::vector<std::string>& problems, std::size_t manifests, bool recreating) {
  if (recreating) return {kApplied, false, "ReCreateFailed", as_one_text(problems)};
  return {kApplied, false, "AppliedFailed",
          fmt::format("Failed to apply all manifests ({}/{}): {}", manifests - problems.size(), manifests,
                      as_one_text(problems))};
}

Condition rolled_back(std::string cause, const std::vector<std::string>& problems) {
  if (!problems.empty()) cause += ". Going back fails for " + as_one_text(problems);
  return {kApplied, false, kRolledBack, std::move(cause)};
}

Condition deletion_refused(const std::vector<std::string>& problems) {
  return {kDeleted, false, kDeletionFailed, "Failed to delete from the member: " + as_one_text(problems)};
}

Condition deletion_held(const std::vector<std::string>& objects) {
  return {kDeleted, false, kDeletionHeld,
          "The deletion guard's limit was reached. To go ahead, annotate this Work, or each object in the member, with "
          "worksync.io/confirm-deletion=true. Held: " +
              as_one_text(objects)};
}

Condition deletion_waits(const std::vector<std::string>& objects) {
  return {kDeleted, false, "WaitingForFinalizers",
          fmt::format("Waiting for {}. The Work's other objects are deleted afterwards", as_one_text(objects))};
}

bool is_deletion_blocked(const Json& status) {
  return base::text(find_condition(status, kDeleted), {"reason"}) == kDeletionHeld;
}

bool is_applied(const Json& status, std::int64_t generation) {
  // karmada-agent names no generation.
  const Json& condition = find_condition(status, kApplied);
  return base::text(condition, {"status"}) == "True" &&
         base::integer(condition, {"observedGeneration"}, generation) == generation;
}

std::string_view why_false(const Json& status, std::string_view type) {
  const Json& condition = find_condition(status, type);
  return base::text(condition, {"status"}) == "False" ? base::text(condition, {"reason"}) : "";
}

bool put_work_condition(Json& status, const Condition& condition, std::int64_t generation, std::string_view now) {
  auto& all = conditions_of(status);
  auto* found = std::ranges::find(all, condition.type, [](const Json& each) { return base::text(each, {"type"}); });
  Json& entry = found != all.end() ? *found : all.emplace_back(nullptr);
  const auto set = [&](std::string_view field, std::string_view value) {
    const bool differs = base::text(entry, {field}) != value;
    if (differs) base::ensure(entry, {field}) = value;
    return differs;
  };
  set("type", condition.type);
  const bool flipped = set("status", condition.is_true ? "True" : "False");
  if (flipped) set("lastTransitionTime", now);
  const bool new_reason = set("reason", condition.reason);
  const bool new_message = set("message", base::shortened(condition.message, kLongestMessage));
  if (generation > 0) base::ensure(entry, {"observedGeneration"}) = generation;
  return flipped || new_reason || new_message;
}

void remove_condition(Json& status, std::string_view type) {
  if (const Json& found = find_condition(status, type); !found.is_null()) conditions_of(status).erase(&found);
}

void take_foreign_conditions(Json& status, const Json& on_hub) {
  // In the hub's order, so that the result equals the hub's status when nothing of ours differs.
  base::Array merged;
  for (const auto& each : base::items(on_hub, {"conditions"})) {
    const Json& kept = is_ours(each) ? find_condition(status, base::text(each, {"type"})) : each;
    if (!kept.is_null()) merged.push_back(kept);
  }
  for (const auto& each : base::items(status, {"conditions"})) {
    if (is_ours(each) && find_condition(on_hub, base::text(each, {"type"})).is_null()) merged.push_back(each);
  }
  conditions_of(status) = std::move(merged);
}

Json manifest_status(std::size_t ordinal, std::string_view api_version, const kube::ObjectKey& key) {
  // The CRD requires `resource`, and karmada-agent always leaves it empty.
  base::Object identifier{{"ordinal", ordinal}, {"resource", ""}};
  const auto set = [&](std::string_view field, std::string_view text) {
    identifier[field] = base::shortened(text, kube::kLongestName);
  };
  set("version", kube::version_part(api_version));
  set("kind", key.kind);
  set("name", key.name);
  if (!key.group.empty()) set("group", key.group);
  if (!key.ns.empty()) set("namespace", key.ns);
  return base::Object{{"identifier", std::move(identifier)}, {"health", "Unknown"}};
}

void mark_read_only(Json& entry) { base::ensure(entry, {"identifier", "resource"}) = kReadOnlyMark; }

bool is_read_only(const Json& entry) { return base::text(entry, {"identifier", "resource"}) == kReadOnlyMark; }

void reflect_into(Json& entry, interpret::Reflection reflection) {
  static constexpr std::array kHealth{"Healthy", "Unhealthy", "Unknown"};
  base::ensure(entry, {"health"}) = kHealth.at(static_cast<std::size_t>(reflection.health));
  if (!reflection.status_error.empty()) return;
  base::erase(entry, {"status"});
  if (reflection.status.is_object()) base::ensure(entry, {"status"}) = std::move(reflection.status);
}

void carry_over(Json& entry, const Json& earlier) {
  for (const std::string_view field : {"status", "health"}) {
    if (const Json* value = base::find(earlier, {field})) base::ensure(entry, {field}) = *value;
  }
}

kube::ObjectKey key_of_entry(const Json& entry) {
  const auto part = [&](std::string_view field) { return std::string(base::text(entry, {"identifier", field})); };
  return {.group = part("group"), .kind = part("kind"), .ns = part("namespace"), .name = part("name")};
}

Json without_reflected_statuses(Json status) {
  if (Json* entries = base::find(status, {"manifestStatuses"}); entries != nullptr && entries->is_array()) {
    for (Json& entry : entries->get_array()) base::erase(entry, {"status"});
  }
  return status;
}

}  // namespace status
