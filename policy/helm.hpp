#pragma once

#include <vector>

#include "policy/source.hpp"

// `helm template` prints a chart's hooks among its objects, though Helm runs each only on its occasion.
namespace policy {

// Helm prints "Pulled:" and "Digest:" before a chart from a registry. They read as a document of their own, or as two
// more keys of whatever came before.
void drop_helm_download_lines(std::vector<base::YamlDocument>& documents);

// Leaves out, with a warning, the hooks that are not for installing or upgrading. Marks the Jobs and Pods among the
// others so that they can be recreated.
void settle_helm_hooks(std::vector<Source>& sources, Warnings& warnings);

// Leaves out a hook that the chart also has as an ordinary object, which under Helm would take the hook's place.
// The templates must have their namespaces by now.
void drop_replaced_helm_hooks(std::vector<Source>& templates, Warnings& warnings);

}  // namespace policy
