#include "kube/protobuf.hpp"

#include <cstdint>
#include <optional>

namespace kube {
namespace {

constexpr std::uint64_t kWireNumber = 0;
constexpr std::uint64_t kWireBytes = 2;
constexpr unsigned kContent = 2;

std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

std::string_view bytes_field(std::string_view message, std::uint64_t number) {
  while (const auto tag = take_varint(message)) {
    const auto value = take_varint(message);
    if (value && *tag % 8 == kWireNumber) continue;
    if (!value || *tag % 8 != kWireBytes || *value > message.size()) break;
    if (*tag / 8 == number) return message.substr(0, *value);
    message.remove_prefix(*value);
  }
  return {};
}

}  // namespace

std::string_view version_in_protobuf(std::string_view object) {
  constexpr std::uint64_t kMetadata = 1;
  constexpr std::uint64_t kResourceVersion = 6;
  if (!is_protobuf(object)) return {};
  return bytes_field(bytes_field(bytes_field(object.substr(kProtobufMagic.size()), kContent), kMetadata),
                     kResourceVersion);
}

base::Json status_in_protobuf(std::string_view object) {
  if (!is_protobuf(object)) return nullptr;
  object.remove_prefix(kProtobufMagic.size());
  if (bytes_field(bytes_field(object, 1), 2) != "Status") return nullptr;
  const std::string_view status = bytes_field(object, kContent);
  const std::string_view details = bytes_field(status, 5);
  return base::Object{{"kind", "Status"},
                      {"message", bytes_field(status, 3)},
                      {"reason", bytes_field(status, 4)},
                      {"details", base::Object{{"name", bytes_field(details, 1)}, {"kind", bytes_field(details, 3)}}}};
}

std::string protobuf_field(unsigned number, std::string_view bytes) {
  return varint((number * 8ULL) + kWireBytes) + varint(bytes.size()) + std::string(bytes);
}

std::string protobuf_field(unsigned number, std::int64_t value) {
  return varint((number * 8ULL) + kWireNumber) + varint(static_cast<std::uint64_t>(value));
}

std::string protobuf_object(std::string_view message) {
  return std::string(kProtobufMagic) + protobuf_field(kContent, message);
}

}  // namespace kube
