#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace work {

// A Work, as the objects that it owns name it.
struct Owner {
  std::string name;
  std::string ns;
  std::string id;

  // A Work with no id label uses its UID.
  static Owner of(const base::Json& work);
};

// One of Karmada's label or annotation keys that tie an object to a policy, a binding, a template or a Work.
bool is_mark(std::string_view key);

// 0 if it names none.
std::int64_t template_generation_of(const base::Json& object);

// Marks a manifest as this Work's and rewrites its records. One that Karmada stamped comes out unchanged.
void stamp(base::Json& manifest, const Owner& owner);

// Lists the manifest's label and annotation keys in its two records. Due after any change to those keys.
void record_managed_keys(base::Json& manifest);

// Takes Karmada's marks off a live object, so that it is nobody's.
void unstamp(base::Json& object);

// Drops what only a server may set, as `kubectl get -o yaml` exports it: status, uid, resourceVersion and the like.
void drop_server_fields(base::Json& manifest);

// Drops what Karmada's webhook drops from a Work's manifest: the server's fields, owners and finalizers, and what
// the controllers of the cluster that it came from assigned.
void prune(base::Json& manifest);

}  // namespace work
