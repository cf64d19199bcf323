#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "config/settings.hpp"

// What the agent must be allowed on each server, given its settings.
namespace inspect {

struct Right {
  std::string group;
  // With its subresource: "works/status".
  std::string resource;
  std::vector<std::string> verbs;
  // Empty: in every namespace, or a cluster-scoped resource.
  std::string ns;
  // Empty: any object.
  std::string name;
  // Empty: the agent needs it. Otherwise what is lost without it.
  std::string_view otherwise;

  // Such as "get, list works.work.karmada.io in namespace karmada-es-a".
  [[nodiscard]] std::string describe(const std::vector<std::string>& some_verbs) const;
  // The SelfSubjectAccessReview that asks for one verb.
  [[nodiscard]] base::Json review(std::string_view verb) const;
};

std::vector<Right> hub_rights(const config::Settings& settings);
// Apart from those on the kinds that Works deliver.
std::vector<Right> member_rights(const config::Settings& settings);
// For one kind that Works deliver; "*" and "*" for any.
Right right_to_manage(std::string group, std::string resource, std::string ns = {});

}  // namespace inspect
