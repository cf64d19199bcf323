#pragma once

#include "controller/work_cache.hpp"

// Deleting a Namespace or a CRD deletes all that it contains, whichever Work that belongs to.
namespace controller {

struct Contents {
  // Some other Work that has an object in it; empty if there is none.
  std::string other_work;
  // It holds an object that must outlive it, so it is released rather than deleted.
  bool kept = false;
};

// Empty for an object of any other kind. `owner` tracks the container.
Contents contents_of(const base::Json& container, const WorkCache& cache, const WorkEntry& owner);

// Notes on its Namespace and its CRD that this object must outlive them: in every Work that has those, or `only_in`
// one.
void note_kept(const kube::ObjectKey& object, const kube::Resource& resource, WorkCache& cache,
               const WorkEntry* only_in = nullptr);

}  // namespace controller
