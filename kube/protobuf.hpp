#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace kube {

inline constexpr std::string_view kProtobufMagic{"k8s\0", 4};
inline bool is_protobuf(std::string_view body) { return body.starts_with(kProtobufMagic); }

// The resourceVersion of an object in Kubernetes' protobuf encoding; empty if the bytes are anything else.
std::string_view version_in_protobuf(std::string_view object);

// The Status that these bytes encode, as far as a client needs it; null if they are anything else.
base::Json status_in_protobuf(std::string_view object);

// One field of a message. A message is its fields, joined.
std::string protobuf_field(unsigned number, std::string_view bytes);
std::string protobuf_field(unsigned number, std::int64_t value);
// A message as a request's body. It names no kind, so the server takes that from the URL.
std::string protobuf_object(std::string_view message);

}  // namespace kube
