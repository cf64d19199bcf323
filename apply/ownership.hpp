#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "apply/manifest.hpp"

// Who may write or delete an object. docs/explanation/ownership.md has the same rules as tables.
namespace apply {

// Another Work, live and still wanting the object, whose id the object carries.
struct Owner {
  std::string work;
  bool overwrite = false;
};

enum class Claim : std::uint8_t {
  update,
  adopt,
  refuse,
  // Ownership cannot be judged without a complete list of Works.
  wait,
};

struct Verdict {
  Claim claim = Claim::refuse;
  // For the user, on a refusal or a wait: who holds the object and what to do.
  std::string explanation;
};

bool carries_id(const base::Json& live, const work::Owner& owner);
// The agent let go of it because deleting it would have lost data. Any Work of the same site may adopt it.
bool is_orphan(const base::Json& live);

Verdict against_owner(const Owner& other, bool overwrite);

// For an object that exists. `online`: the list of Works is complete and current. `changes_revision`: we last wrote
// another of the Work's manifests to it.
Verdict decide_claim(const base::Json& live, const Manifest& manifest, const work::Owner& owner,
                     const std::optional<Owner>& other, bool online, bool changes_revision = false);

enum class Disposal : std::uint8_t { leave, hand_over, detach, remove };

// For an existing object that the Work lists or listed, and no longer wants.
Disposal decide_disposal(const base::Json& live, const work::Owner& owner, bool keep, bool another_work_waits);

}  // namespace apply
