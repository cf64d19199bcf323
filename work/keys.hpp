#pragma once

#include <string_view>

// Karmada's wire strings, and our own annotations.
namespace work {

inline constexpr std::string_view kApiVersion = "work.karmada.io/v1alpha1";
inline constexpr std::string_view kClusterApiVersion = "cluster.karmada.io/v1alpha1";
inline constexpr std::string_view kFinalizer = "karmada.io/execution-controller";
inline constexpr std::string_view kClusterLeaseNamespace = "karmada-cluster";

// What the names of the Secrets that hold the member's record begin with.
inline constexpr std::string_view kRecordPrefix = "worksync-record-";

// Labels.
inline constexpr std::string_view kManaged = "karmada.io/managed";
inline constexpr std::string_view kPermanentId = "work.karmada.io/permanent-id";
inline constexpr std::string_view kRecord = "worksync.io/record";
inline constexpr std::string_view kReleaseOf = "worksync.io/release-of";
// On a Work: it lands only as a member of this set's list.
inline constexpr std::string_view kMemberOf = "worksync.io/member-of";

// Annotations.
inline constexpr std::string_view kWorkName = "work.karmada.io/name";
inline constexpr std::string_view kWorkNamespace = "work.karmada.io/namespace";
inline constexpr std::string_view kConflictResolution = "work.karmada.io/conflict-resolution";
inline constexpr std::string_view kTemplateUid = "resourcetemplate.karmada.io/uid";
inline constexpr std::string_view kTemplateGeneration = "resourcetemplate.karmada.io/generation";
inline constexpr std::string_view kManagedLabels = "resourcetemplate.karmada.io/managed-labels";
inline constexpr std::string_view kManagedAnnotations = "resourcetemplate.karmada.io/managed-annotations";

inline constexpr std::string_view kIgnoreFields = "worksync.io/ignore-fields";
inline constexpr std::string_view kUpdateStrategy = "worksync.io/update-strategy";
inline constexpr std::string_view kKeep = "worksync.io/keep";
inline constexpr std::string_view kRecreate = "worksync.io/recreate";
inline constexpr std::string_view kLastStated = "worksync.io/last-stated";
inline constexpr std::string_view kPaused = "worksync.io/paused";
inline constexpr std::string_view kUrgent = "worksync.io/urgent";
inline constexpr std::string_view kDependsOn = "worksync.io/depends-on";
inline constexpr std::string_view kRollbackAfter = "worksync.io/rollback-after";
inline constexpr std::string_view kConfirmDeletion = "worksync.io/confirm-deletion";
inline constexpr std::string_view kRun = "worksync.io/run";
inline constexpr std::string_view kOrphanedFrom = "worksync.io/orphaned-from";

// On a Cluster, from the scripts in deploy/hub: the ID of the member that has lost the site, and a mark that changes
// with each credential that waits for the site.
inline constexpr std::string_view kFormerId = "worksync.io/former-id";
inline constexpr std::string_view kCredentialOffered = "worksync.io/credential-offered";

}  // namespace work
