#pragma once

#include "cluster/registration.hpp"
#include "cluster/rotation.hpp"
#include "config/settings.hpp"

// The settings, as cluster/ takes them.
namespace agent {

// Reads the member's kubeconfig, whose proxy and TLS choice are reported too. Throws base::Error.
cluster::Membership reported_membership(const config::Settings& settings);

cluster::RotationOptions rotation_options(const config::Settings& settings, std::function<bool()> leads);

}  // namespace agent
