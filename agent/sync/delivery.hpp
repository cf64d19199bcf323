#pragma once

#include "agent/sync/pass.hpp"

namespace agent {

// Applies the manifests that need it, prunes what was dropped, and works out the Work's status.
base::Task<> deliver(Pass& pass);

}  // namespace agent
