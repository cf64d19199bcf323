#include "policy/sharing.hpp"

#include "base/error.hpp"
#include "work/keys.hpp"
#include "work/stamp.hpp"

namespace policy {
namespace {

// The manifests of a written Work are stamped only at the site.
bool came_of_a_template(const Json& made) {
  return kube::annotation(base::items(made, {"spec", "workload", "manifests"}).at(0), work::kWorkName) ==
         kube::name_of(made);
}

// `id` is empty unless the hub has a Work of the new name.
void rename_for(Json& rendered, std::string_view set, std::string_view id) {
  const bool is_stamped = came_of_a_template(rendered);
  base::ensure(rendered, {"metadata", "name"}) = std::string(kube::name_of(rendered)) + suffix_for(set);
  kube::set_label(rendered, work::kPermanentId, id.empty() ? permanent_id(rendered) : std::string(id));
  if (is_stamped)
    work::stamp(base::ensure(rendered, {"spec", "workload", "manifests"}).get_array()[0], work::Owner::of(rendered));
}

}  // namespace

bool is_for_a_namespace(const Json& object) {
  const auto& manifests = base::items(object, {"spec", "workload", "manifests"});
  const Json& typed = manifests.size() == 1 ? manifests[0] : base::at(object, {"spec", "resource"});
  return kube::api_version_of(typed) == "v1" && kube::kind_of(typed) == "Namespace";
}

std::string suffix_for(std::string_view set) { return "-" + release::Digest::of(set).hex().substr(0, 8); }

void avoid_other_sets(Json& rendered, std::string_view set, const HubObjects& on_hub) {
  if (!is_for_a_namespace(rendered)) return;
  auto key = kube::ObjectKey::of(rendered);
  const auto plain = on_hub.find(key);
  key.name += suffix_for(set);
  if (const auto own = on_hub.find(key); own != on_hub.end())
    return rename_for(rendered, set, kube::label(own->second, work::kPermanentId));
  if (plain != on_hub.end() &&
      (kube::label(plain->second, kPublishedSet) != set || is_shared_beyond(plain->second, set)))
    rename_for(rendered, set, "");
}

void avoid_any_other_set(Json& rendered, std::string_view set) {
  if (is_for_a_namespace(rendered) && came_of_a_template(rendered)) rename_for(rendered, set, "");
}

std::set<std::string, std::less<>> sharers_of(const Json& on_hub) {
  const auto text = kube::annotation(on_hub, kSharedBy);
  const Json record = text.empty() ? base::Object() : base::parse_json_or_null(text);
  if (!record.is_object()) {
    // Not knowing who else holds the Namespace, we may neither change nor delete it.
    base::fail("{} has an unreadable annotation {}; remove it, and publish each set that holds the Namespace",
               kube::ObjectKey::of(on_hub).describe(), kSharedBy);
  }
  std::set<std::string, std::less<>> sets;
  for (const auto& field : base::fields(record)) sets.emplace(field.key());
  return sets;
}

bool is_shared_beyond(const Json& on_hub, std::string_view set) {
  const auto sets = sharers_of(on_hub);
  return sets.size() > sets.count(set);
}

Json without_sharer(Json on_hub, std::string_view set) {
  Json record = base::parse_json(kube::annotation(on_hub, kSharedBy));
  base::erase(record, {set});
  kube::set_label(on_hub, kPublishedSet, base::fields(record).begin()->key());
  kube::set_annotation(on_hub, kSharedBy, base::to_json(record));
  if (base::fields(record).size() == 1) base::erase(on_hub, {"metadata", "annotations", kSharedBy});
  return on_hub;
}

}  // namespace policy
