#pragma once

#include "apply/comparison.hpp"
#include "apply/object_client.hpp"

namespace apply {

struct Updated {
  Written written;
  // Nothing was sent but dry runs, which showed that the object is right.
  bool unneeded = false;
  // What others added had to stay, or the member would have refused the update.
  bool stuck = false;
  Mutations mutations;
};

// Writes a manifest over an object that exists, keeping what is the member's.
class Updater {
 public:
  // How the last write of this object stands to the manifest.
  enum class History : std::uint8_t { none, same_manifest, other_manifest, others_object };

  // `desired` has what the user asked to retain. The updater refers to its arguments.
  Updater(const ObjectClient& client, const base::Json& desired, const base::Json& live, const FieldRules& rules,
          History history, Mutations remembered);

  // Throws base::Error, with the refusal of its first attempt.
  base::Task<Updated> run();

 private:
  struct Attempt {
    base::Json body;
    bool by_apply = false;
  };
  // What of the live object an attempt keeps, besides what known controllers fill.
  enum class Keep : std::uint8_t { admissions, nothing, everything };

  base::Task<> relearn_mutations();
  base::Task<> find_recurring();
  [[nodiscard]] bool is_surely_needed() const;
  [[nodiscard]] bool is_unchanged(const base::Json& rehearsed) const;
  [[nodiscard]] Attempt attempt(Keep keep, bool by_apply) const;
  [[nodiscard]] base::Task<Written> send(const ObjectClient& client, const Attempt& attempt) const;
  base::Task<Written> send_first_accepted(const ObjectClient& client);

  const ObjectClient& client_;
  const base::Json& desired_;
  const base::Json& live_;
  const FieldRules& rules_;
  History history_;
  bool by_apply_;
  Mutations mutations_;
  // Those that admission was seen to make just now, and those that an update would make again.
  Mutations confirmed_;
  Mutations recurring_;
  Comparison comparison_;
  Attempt accepted_;
  bool stuck_ = false;
};

}  // namespace apply
