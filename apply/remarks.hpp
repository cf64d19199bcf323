#pragma once

#include <string>
#include <vector>

#include "apply/comparison.hpp"

// What the Work says about an object that was applied, but is not quite its manifest.
namespace apply {

// The fields that a server's warnings call unknown, as it writes them: `spec.containers[0].typo`.
std::vector<std::string> unknown_fields(const std::vector<std::string>& warnings);
// Takes such a field out. Says whether it was there.
bool erase_field(base::Json& object, std::string_view field);

// `stored` compares the manifest with what the server made of it. `stuck`: others' fields could not be taken out.
std::string remark_on(const Comparison& stored, const std::vector<std::string>& warnings, bool stuck);

}  // namespace apply
