#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include <boost/container/flat_map.hpp>

#include "base/json.hpp"
#include "kube/quantity.hpp"

// What a Pod asks of a Node, counted as the Kubernetes scheduler counts it, and which objects it needs.
namespace kube {

// By resource name: millicores of `cpu`, and whole units of the rest.
using Amounts = boost::container::flat_map<std::string, std::int64_t, std::less<>>;

// Rounded up to the resource's unit.
std::int64_t amount_of(std::string_view resource, const Quantity& quantity);
// Binary for the resources that are bytes, decimal for the rest.
Quantity quantity_of(std::string_view resource, std::int64_t amount);

// A server gives a Pod's containers their limits as missing requests. It does not do so in a template.
enum class Limits : std::uint8_t { ignored, stand_in_for_requests };

// Of a Pod or a Pod template. Zeros, and names that the scheduler does not count, are left out.
Amounts pod_requests(const base::Json& pod, Limits limits = Limits::ignored);

// What a Pod or a Pod template asks of a node, as Karmada's `replicaRequirements`. Null if it asks nothing.
base::Json replica_requirements(const base::Json& pod);

// The ConfigMaps, Secrets, claims and ServiceAccount that a Pod's spec names, by kind and name. They point into `spec`.
using References = std::set<std::pair<std::string_view, std::string_view>>;
References pod_references(const base::Json& spec);

}  // namespace kube
