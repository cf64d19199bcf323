#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hub/listing.hpp"
#include "hub/publish_output.hpp"
#include "hub/publish_preview.hpp"
#include "hub/publish_requests.hpp"
#include "hub/signer.hpp"
#include "policy/render.hpp"

// What the parts of one `publish` share.
namespace hub {

struct PublishOptions {
  std::string set;
  bool dry_run = false;
  bool prunes = false;
  bool allows_mass_prune = false;
  // Empty: a short digest.
  std::string release;
  std::optional<base::Duration> trial;
  std::string message;
  // Empty: the lists are not signed.
  Signer signer;
  PublishPreview preview;

  [[nodiscard]] bool signs() const { return signer != nullptr; }
};

// All that is kept of a site between its check and its writes, which does not grow with the release.
struct SitePlan {
  std::string name;
  // Null if the Cluster is no longer registered.
  const base::Json* cluster = nullptr;
  // A merge patch for the Cluster, or null.
  base::Json labels;
  // The id of its list. Empty if it has none.
  std::optional<release::Digest> release;
  // The edition_of() its list at the check.
  std::string edition;
  bool has_changes = false;
  std::size_t unchanged = 0;
  // The Works that only --prune would remove.
  std::vector<std::string> unwanted;

  struct Signature {
    std::int64_t sequence = 0;
    // Of the list's text.
    release::Digest of;
    std::string der;
  };
  std::optional<Signature> signature;
  bool signing_failed = false;
};

struct PublishRun {
  kube::Client& hub;
  const PublishOptions& options;
  PublishOutput& output;
  std::optional<policy::HubRenderer> renderer;
  Provenance provenance;
  // Where something is to be created.
  std::set<std::string> namespaces;
  // Why nothing may be written.
  std::string obstacles;
  bool prunes_too_much = false;
  // The writes that the hub has failed in spite of retries.
  std::size_t outages = 0;

  void add_obstacle(std::string_view cause);
  // Takes note of a step that was only planned.
  void note_planned(const StepResult& result);
  // Reports a step that was taken, or that failed.
  void tell(const kube::ObjectKey& key, policy::PublishStep::Action action, const StepResult& result);
  [[nodiscard]] bool has_lost_the_hub() const;
};

}  // namespace hub
