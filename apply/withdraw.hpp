#pragma once

#include <functional>

#include "apply/member.hpp"
#include "apply/ownership.hpp"

namespace apply {

struct Withdrawal {
  const work::Owner& owner;
  // These are asked with the live object in hand, just before the write.
  std::function<bool(const base::Json& live)> keep;
  std::function<bool(const base::Json& live)> still_wanted;
  std::function<bool(const base::Json& live)> another_work_waits;
  std::function<bool(const base::Json& live)> may_delete;
  // The id of the Work that handed the object over and is done with it, or empty.
  std::function<std::string(const base::Json& live)> handed_over_by;
};

struct Withdrawn {
  Disposal disposal = Disposal::leave;
  // The deletion was due, but may_delete said no.
  bool held = false;
  // It is being deleted, and its finalizers keep it.
  bool lingers = false;
  // As it was found, and after a release. Null if absent.
  base::Json live;
  base::Json released;
  std::optional<kube::Resource> resource;
};

// Takes a Work's hands off one object that it lists or listed: deletes it, releases it or leaves it to the next Work.
// Throws base::Error.
base::Task<Withdrawn> withdraw(const Member& member, kube::ObjectKey key, const Withdrawal& withdrawal);

}  // namespace apply
