#pragma once

#include "policy/source.hpp"

namespace policy {

// Throws base::Error, naming the right spelling, if the object's kind or apiVersion is one of Kubernetes' own in the
// wrong case or with one character too many, too few or wrong. No cluster would take such an object, and the one that
// was meant would be pruned.
void refuse_misspelt_type(const Part& object);

}  // namespace policy
