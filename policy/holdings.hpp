#pragma once

#include <map>
#include <set>
#include <string>

#include "policy/source.hpp"

// What a cluster has from earlier input, which bears on what it gets and on what it loses.
namespace policy {

// The type and name of a template's ResourceBinding or ClusterResourceBinding.
Json binding_header_for(const Json& object);
// The binding that a Work or its manifest came of. The name is empty if there is none.
kube::ObjectKey binding_behind(const Json& marked);

// The Works of one cluster, by name.
class Holdings {
 public:
  // Takes a Work's metadata, or its name and spec. `suffix` may have been added to the name that it was rendered with.
  void add(const Json& made, std::string_view suffix = {});
  // The name of the Work that came of this template or written Work. Empty if the cluster has none.
  [[nodiscard]] std::string work_of(const Source& source) const;

 private:
  // By the name as rendered.
  std::map<std::string, std::string, std::less<>> names_;
  // An override may have changed the object's name or namespace, and with it the Work's name.
  std::map<kube::ObjectKey, std::string> by_binding_;
};

// One site's objects before and after a publication. Each goes by the key of its binding, since most Works have that in
// their metadata.
struct PruneCount {
  using Objects = std::set<kube::ObjectKey>;
  Objects before;
  Objects after;

  // How many would be pruned, such as "30 of 31", if that is more than a few and more than half. Else empty.
  [[nodiscard]] std::string excess() const;
};

// It needs the spec of a Work that came of no binding.
PruneCount::Objects objects_in_work(const Json& made);
bool has_namespace_or_crd(const PruneCount::Objects& objects);

}  // namespace policy
