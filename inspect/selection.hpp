#pragma once

#include <set>

#include "controller/work_cache.hpp"

namespace inspect {

// Whether `word` is this object's name, alone or as kubectl has it after a kind: "web", "deploy/web". A namespace may
// stand before the name: "deployment/shop/web", "shop/web".
bool names_object(std::string_view word, const kube::ObjectKey& object);

// The Work of this name, or else all that have such an object. An empty word stands for every Work.
std::set<std::string> works_named(const controller::WorkCache& cache, std::string_view word);

}  // namespace inspect
