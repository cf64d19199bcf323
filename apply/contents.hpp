#pragma once

#include "apply/member.hpp"

// What would be lost along with an object.
namespace apply {

// A Namespace or a CRD. Deleting one deletes all that is in it, whoever's that is.
bool is_container(const kube::ObjectKey& key);
bool contains(const base::Json& container, const kube::ObjectKey& object);

// A PersistentVolumeClaim or PersistentVolume that is or has been bound.
bool is_bound_storage(const base::Json& live);

// Whether nobody would miss this object of a container. Only its metadata is read.
bool goes_with_its_container(const kube::Resource& resource, const base::Json& object);

// Why the container must stay, for the user: the first thing in it that is not going, or why that cannot be told.
// Empty if it may be deleted. `is_going` says yes for an object that a dry run has pretended to delete.
base::Task<std::string> why_container_stays(const Member& member, base::Json container,
                                            std::function<bool(const kube::ObjectKey&)> is_going);

}  // namespace apply
