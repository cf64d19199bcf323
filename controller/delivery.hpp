#pragma once

#include "controller/reconciler.hpp"

namespace controller {

// Applies the manifests that need it, prunes what was dropped, and works out the Work's status.
base::Task<> deliver(Pass& pass);

}  // namespace controller
