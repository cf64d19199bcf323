#pragma once

#include <vector>

#include "policy/source.hpp"

namespace policy {

// A fleet's policies follow Karmada to the letter. A site's Registry override is a mirror, and reaches every image.
enum class Author : std::uint8_t { fleet, site };

// One entry of one of a rule's seven lists.
struct Overrider {
  // Such as "labelsOverrider".
  std::string_view name;
  Part entry;
  void (*change)(Json& object, const Json& entry);

  // Throws base::Error naming the policy and the entry.
  void apply(Json& object) const;
};

// A rule's `overriders` in the order in which they run. Throws base::Error on an invalid one.
std::vector<Overrider> read_overriders(const Part& overriders, Author author);

}  // namespace policy
