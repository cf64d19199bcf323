#pragma once

#include "base/json.hpp"
#include "base/time.hpp"

namespace cli {

// Prints FleetView::report() for people.
void print_fleet(const base::Json& report, base::WallTime now);

}  // namespace cli
