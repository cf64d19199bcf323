#pragma once
#include "net/proxy.hpp"
namespace kube {
using net::proxy_from_environment;
}  // namespace kube
