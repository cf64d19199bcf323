#pragma once

#include <string_view>

#include "policy/source.hpp"

namespace policy {

// Checks an object's fields against the shape "Propagation", "Override", "Work" or "Cluster". As a hub does, it drops
// nulls and fills in defaults. Throws base::Error.
void conform(Source& source, std::string_view shape, Warnings& warnings);

// conform() passes over a lone reference among a rule's overriders. This checks them once a site's values are in.
void conform_filled_overriders(const Part& written, Json& filled);

}  // namespace policy
