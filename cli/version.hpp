#pragma once

#include <string_view>

namespace cli {

// Such as "v0.1.0".
std::string_view version();

// Sets the metric `karmada_build_info`.
void export_build_info();

}  // namespace cli
