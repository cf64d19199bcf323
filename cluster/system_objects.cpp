#include "cluster/system_objects.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "kube/error.hpp"
#include "kube/object.hpp"
#include "kube/text.hpp"

namespace cluster {
namespace {

std::string collection_of(const kube::Json& object) {
  return kube::api_path(kube::api_version_of(object), boost::to_lower_copy(std::string(kube::kind_of(object))) + "s",
                        kube::namespace_of(object));
}

}  // namespace

kube::Json system_object(std::string_view api_version, std::string_view kind, std::string_view space,
                         std::string_view name) {
  kube::Json object = kube::new_object(api_version, kind, space, name);
  kube::set_label(object, "karmada.io/system", "true");
  return object;
}

kube::Json role(std::string_view space, std::string_view name, kube::Array rules) {
  kube::Json object = system_object(kRbacApiVersion, space.empty() ? "ClusterRole" : "Role", space, name);
  kube::ensure(object, {"rules"}) = std::move(rules);
  return object;
}

kube::Json binding_of(const kube::Json& role, kube::Object subject) {
  kube::Json binding = system_object(kRbacApiVersion, fmt::format("{}Binding", kube::kind_of(role)),
                                     kube::namespace_of(role), kube::name_of(role));
  kube::ensure(binding, {"roleRef"}) = kube::Object{
      {"apiGroup", kube::group_part(kRbacApiVersion)}, {"kind", kube::kind_of(role)}, {"name", kube::name_of(role)}};
  kube::ensure(binding, {"subjects"}).emplace_array().emplace_back(std::move(subject));
  return binding;
}

std::string path_of(const kube::Json& object) {
  return collection_of(object) + "/" + kube::url_escape(kube::name_of(object));
}

kube::Task<kube::Json> ensure_object(kube::Client& client, kube::Json object) {
  kube::Reply reply = co_await client.get(path_of(object));
  if (reply.not_found()) {
    reply = co_await client.post(collection_of(object), object);
    if (reply.lost_race()) reply = co_await client.get(path_of(object));
  }
  require(reply, fmt::format("make {} in the {}", kube::ObjectKey::of(object).describe(), client.name()));
  co_return reply.json();
}

void require(const kube::Reply& reply, std::string_view action) {
  if (!reply.ok()) kube::fail("cannot {}: {}", action, reply.problem());
}

}  // namespace cluster
