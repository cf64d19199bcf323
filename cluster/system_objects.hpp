#pragma once

#include <string>
#include <string_view>

#include "kube/client.hpp"

// The Namespaces, accounts, Secrets and rights that being a member needs.
namespace cluster {

inline constexpr std::string_view kRbacApiVersion = "rbac.authorization.k8s.io/v1";

// With the label by which Karmada knows its own.
base::Json system_object(std::string_view api_version, std::string_view kind, std::string_view ns,
                         std::string_view name);
// Without a namespace, a ClusterRole.
base::Json role(std::string_view ns, std::string_view name, base::Array rules);
// The binding has the role's name.
base::Json binding_of(const base::Json& role, base::Object subject);

// Only for kinds whose plural adds an "s".
std::string path_of(const base::Json& object);
// Creates the object unless it is there, and returns what the server has. Throws base::Error.
base::Task<base::Json> ensure_object(kube::Client& client, base::Json object);

// Throws base::Error "cannot <action>: <cause>" unless the reply is ok().
void require(const kube::Reply& reply, std::string_view action);

}  // namespace cluster
