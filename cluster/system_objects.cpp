#include "cluster/system_objects.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/object.hpp"

namespace cluster {
namespace {

std::string collection_of(const base::Json& object) {
  return kube::api_path(kube::api_version_of(object), base::lower(kube::kind_of(object)) + "s",
                        kube::namespace_of(object));
}

}  // namespace

base::Json system_object(std::string_view api_version, std::string_view kind, std::string_view ns,
                         std::string_view name) {
  base::Json object = kube::new_object(api_version, kind, ns, name);
  kube::set_label(object, "karmada.io/system", "true");
  return object;
}

base::Json role(std::string_view ns, std::string_view name, base::Array rules) {
  base::Json object = system_object(kRbacApiVersion, ns.empty() ? "ClusterRole" : "Role", ns, name);
  base::ensure(object, {"rules"}) = std::move(rules);
  return object;
}

base::Json binding_of(const base::Json& role, base::Object subject) {
  base::Json binding = system_object(kRbacApiVersion, fmt::format("{}Binding", kube::kind_of(role)),
                                     kube::namespace_of(role), kube::name_of(role));
  base::ensure(binding, {"roleRef"}) = base::Object{
      {"apiGroup", kube::group_part(kRbacApiVersion)}, {"kind", kube::kind_of(role)}, {"name", kube::name_of(role)}};
  base::ensure(binding, {"subjects"}).emplace_array().emplace_back(std::move(subject));
  return binding;
}

std::string path_of(const base::Json& object) {
  return collection_of(object) + "/" + base::url_escape(kube::name_of(object));
}

base::Task<base::Json> ensure_object(kube::Client& client, base::Json object) {
  kube::Reply reply = co_await client.get(path_of(object));
  if (reply.not_found()) {
    reply = co_await client.post(collection_of(object), object);
    if (reply.lost_race()) reply = co_await client.get(path_of(object));
  }
  require(reply, fmt::format("make {} in the {}", kube::ObjectKey::of(object).describe(), client.name()));
  co_return reply.json();
}

void require(const kube::Reply& reply, std::string_view action) {
  if (!reply.ok()) throw base::Error(fmt::format("cannot {}: {}", action, reply.problem()), reply.error());
}

}  // namespace cluster
