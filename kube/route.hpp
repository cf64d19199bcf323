#pragma once
#include "net/route.hpp"
namespace kube {
using net::Route;
}  // namespace kube
