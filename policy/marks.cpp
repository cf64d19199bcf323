#include "policy/marks.hpp"

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "base/text.hpp"

namespace policy {
namespace {

std::string key_for(std::string_view kind, std::string_view name) {
  return fmt::format("{}.karmada.io/{}", base::lower(kind), name);
}

}  // namespace

std::string id_label(std::string_view kind) { return key_for(kind, "permanent-id"); }

std::string permanent_id(const base::Json& object, const KnownIds& known) {
  const auto key = kube::ObjectKey::of(object);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  // Members' objects carry these ids, so this text must stay the same in every version.
  const std::string name = fmt::format("https://worksync.io/{}/{}/{}", key.kind, key.ns, key.name);
  return boost::uuids::to_string(boost::uuids::name_generator_sha1(boost::uuids::ns::url())(name));
}

void mark_with(base::Json& object, const base::Json& origin, std::string_view id) {
  const auto kind = kube::kind_of(origin);
  kube::set_label(object, id_label(kind), id);
  kube::set_annotation(object, key_for(kind, "name"), kube::name_of(origin));
  if (const auto ns = kube::namespace_of(origin); !ns.empty()) {
    kube::set_annotation(object, key_for(kind, "namespace"), ns);
  }
}

void merge_labels_and_annotations(base::Json& object, const base::Json& over) {
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const auto& field : base::fields(over, {"metadata", map})) {
      base::ensure(object, {"metadata", map, field.key()}) = field.value();
    }
  }
}

}  // namespace policy
