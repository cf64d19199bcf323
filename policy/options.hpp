#pragma once

#include <string>

#include "kube/skipped_namespaces.hpp"

namespace policy {

// What `render`, `publish` and a folder may be told besides their input.
struct RenderOptions {
  // A template that no policy selects goes to every cluster.
  bool propagate_all = false;
  kube::SkippedNamespaces skipped;
  // A template that goes to no cluster is an error.
  bool strict = false;
  // The namespace of the objects that name none. Empty if none was given.
  std::string home;
};

}  // namespace policy
