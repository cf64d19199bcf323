#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kube/client.hpp"
#include "policy/publication.hpp"

// The requests that `publish` makes. Reads throw base::Error.
namespace hub {

// By name. Only what policies look at, and without those that are being deleted.
base::Task<std::map<std::string, base::Json, std::less<>>> read_hub_clusters(kube::Client& hub);
// Who the hub takes us for. Empty if it does not say.
base::Task<std::string> read_own_user(kube::Client& hub);
// The metadata of both kinds of binding, and of one namespace's Works. Given a Work's version, they may be as
// they were then, or at any time since.
base::Task<policy::HubObjects> read_hub_bindings(kube::Client& hub);
base::Task<policy::HubObjects> read_hub_works(kube::Client& hub, std::string ns, std::uint64_t not_older_than = 0);
// The hub's object of this type and name, with its spec. Null if there is none.
base::Task<base::Json> read_whole_object(kube::Client& hub, const base::Json& named);
// What the set has at each of these clusters.
base::Task<std::map<std::string, policy::Holdings>> read_hub_holdings(kube::Client& hub,
                                                                      std::vector<std::string> clusters,
                                                                      std::string set);
// The metadata of every Work that any set has published, which is valid only during the call. Without members, a
// list stands for them, and the very latest Works may be missing.
base::Task<> visit_published_works(kube::Client& hub, bool with_members, std::function<void(const base::Json&)> each);

// True only on the hub's clear word: one who may not read Namespaces may still write in them.
base::Task<bool> lacks_namespace(kube::Client& hub, std::string name);

// What to do, given the hub's object or null.
using DecideStep = std::function<policy::PublishStep(const base::Json& on_hub)>;

struct StepResult {
  policy::PublishStep step;
  // Empty if it was taken, or only planned.
  std::string failure;
  // The failure says nothing against the object.
  bool hub_unavailable = false;
  // The hub's answer to a write, or null. It is whole for a Work.
  base::Json stored;

  // The hub's object as it is now.
  [[nodiscard]] const base::Json& outcome() const { return stored.is_null() ? step.object : stored; }
};

// Decides, and takes the step if `writes`. Decides again whenever the hub's object turns out to have changed.
base::Task<StepResult> settle_object(kube::Client& hub, base::Json on_hub, DecideStep decide, bool writes);

// Null if there is none.
base::Json take_from(policy::HubObjects& objects, const kube::ObjectKey& key);

// Runs `count` loops side by side, each until a turn gives false. After an exception no turn begins, and it is passed
// on once the others have ended.
base::Task<> side_by_side(std::size_t count, std::function<base::Task<bool>()> turn);

}  // namespace hub
