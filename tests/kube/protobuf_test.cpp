#include "kube/protobuf.hpp"

#include <gtest/gtest.h>

namespace kube {
namespace {

using namespace std::string_literals;

std::string wire_field(int number, const std::string& bytes) {
  std::string field(1, static_cast<char>((number * 8) + 2));
  if (bytes.size() > 127) field += static_cast<char>(128 + (bytes.size() % 128));
  return field + static_cast<char>(bytes.size() > 127 ? bytes.size() / 128 : bytes.size()) + bytes;
}

std::string wire_lease() {
  const std::string generation = "\x38\x96\x01";
  const std::string metadata = wire_field(1, std::string(200, 'n')) + generation + wire_field(6, "4711");
  return "k8s\0"s + wire_field(1, wire_field(2, "Lease")) + wire_field(2, wire_field(1, metadata));
}

TEST(Protobuf, TheVersionIsFoundPastLongTextsAndNumbers) { EXPECT_EQ(version_in_protobuf(wire_lease()), "4711"); }

TEST(Protobuf, JsonAndAnyTruncationHaveNoVersion) {
  EXPECT_EQ(version_in_protobuf(R"({"metadata":{"resourceVersion":"4711"}})"), "");
  const std::string whole = wire_lease();
  for (std::size_t size = 0; size < whole.size(); ++size) EXPECT_EQ(version_in_protobuf(whole.substr(0, size)), "");
}

TEST(Protobuf, WritesNumbersAndLengthsAsVarints) {
  EXPECT_EQ(protobuf_field(1, 150), "\x08\x96\x01");
  EXPECT_EQ(protobuf_field(13, std::string(128, 'a')), "\x6a\x80\x01" + std::string(128, 'a'));
  EXPECT_EQ(version_in_protobuf(protobuf_object(protobuf_field(1, protobuf_field(6, "42")))), "42");
}

}  // namespace
}  // namespace kube
