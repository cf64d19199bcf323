#pragma once

#include "net/endpoint.hpp"

namespace kube {
using net::Credentials, net::Endpoint, net::Identity;
}  // namespace kube
