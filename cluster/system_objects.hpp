#pragma once

#include <string>
#include <string_view>

#include "kube/client.hpp"

// The Namespaces, accounts, Secrets and rights that being a member needs.
namespace cluster {

inline constexpr std::string_view kRbacApiVersion = "rbac.authorization.k8s.io/v1";

// With the label by which Karmada knows its own.
kube::Json system_object(std::string_view api_version, std::string_view kind, std::string_view space,
                         std::string_view name);
// Without a namespace, a ClusterRole.
kube::Json role(std::string_view space, std::string_view name, kube::Array rules);
// It has the role's name.
kube::Json binding_of(const kube::Json& role, kube::Object subject);

// Only for kinds whose plural adds an "s".
std::string path_of(const kube::Json& object);
// Creates the object unless it is there, and returns what the server has. Throws kube::Error.
kube::Task<kube::Json> ensure_object(kube::Client& client, kube::Json object);

// Throws kube::Error "cannot <action>: <cause>" unless the reply is ok().
void require(const kube::Reply& reply, std::string_view action);

}  // namespace cluster
