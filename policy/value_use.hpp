#pragma once

#include "policy/binding.hpp"
#include "policy/substitution.hpp"

// How an input as a whole uses its site values.
namespace policy {

// Refuses a reference that could only ever stay as it is written, or that placement would have to know, and a value
// whose name differs only in case from one in use. Warns of references and values that do nothing.
// Throws base::Error.
void check_use_of_values(const Input& input, const std::vector<Binding>& bindings, Warnings& warnings);

// The values that a Secret refers to, or an override policy that may select one.
ValueNames values_for_secrets(const Input& input, const std::vector<Binding>& bindings);

// Empty, or a warning of the table's sites that are neither among `clusters` nor Clusters of the input.
std::string unknown_sites(const Input& input, const std::vector<Json>& clusters);

}  // namespace policy
