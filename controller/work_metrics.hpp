#pragma once

#include "controller/work_cache.hpp"

namespace controller {

void observe_pass(bool failed, base::Clock::duration time);
void export_counts(const WorkCache& cache);

}  // namespace controller
