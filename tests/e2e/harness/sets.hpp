#pragma once

#include "release/envelope.hpp"
#include "release/list.hpp"
#include "tests/e2e/harness/releases.hpp"

namespace e2e {

// A site whose tests write sets to the hub step by step, as `publish` would, so that they can stop anywhere.
class Sets : public Releases {
 protected:
  // The Work of an object in the set. It is not sent.
  [[nodiscard]] Json member_work(const Json& manifest) const;
  // Creates or changes each object's Work, and gives the list that names them.
  release::List write_members(std::string_view name, const std::vector<Json>& manifests);
  void write_list(const release::List& list);
  // Deletes the set's Works that the list does not name.
  void prune(const release::List& list);
  // All three.
  release::List publish(std::string_view name, const std::vector<Json>& manifests,
                        std::optional<base::Duration> trial = std::nullopt);
  // Removes all the site's Works from the hub, with no deletion that an agent could act on.
  void wipe_hub();

  // Waits until the site reports this state on the list's present generation.
  release::Report await_state(std::string_view state);
  static Json hook(Json manifest, std::string_view occasions, int weight = 0);

  std::string set = "shop";
  // Lists are signed with it, if there is one.
  std::optional<release::Key> signer;

 private:
  std::int64_t sequence_ = 1000;
};

}  // namespace e2e
