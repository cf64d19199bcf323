#pragma once

#include <map>
#include <string>

#include "kube/object.hpp"

// How policies, bindings and Works are named on the objects that come of them.
namespace policy {

inline constexpr std::string_view kBindingApiVersion = "work.karmada.io/v1alpha2";

// Ids that objects already have, which they keep.
using KnownIds = std::map<kube::ObjectKey, std::string>;

// Such as "resourcebinding.karmada.io/permanent-id".
std::string id_label(std::string_view kind);

// The known id, else a UUID that depends on nothing but the kind, namespace and name.
std::string permanent_id(const base::Json& object, const KnownIds& known = {});

// Puts the id label of a policy or binding on `object`, and the annotations that name it. Other keys stay.
void mark_with(base::Json& object, const base::Json& origin, std::string_view id);

// Lays the labels and annotations of `over` over those of `object`. Other keys stay.
void merge_labels_and_annotations(base::Json& object, const base::Json& over);

}  // namespace policy
