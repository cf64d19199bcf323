#pragma once

#include <string_view>

namespace kube {

// The resourceVersion of an object in Kubernetes' protobuf encoding; empty if the bytes are anything else.
std::string_view version_in_protobuf(std::string_view object);

}  // namespace kube
