#include "base/json_patch.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace base {
namespace {

constexpr std::string_view kUnpatched = R"({"a/b":1,"list":[1,2],"map":{"k":"v"}})";

std::string after_patch(const std::string& operations) {
  Json value = parse_json(kUnpatched);
  try {
    apply_json_patch(value, parse_json("[" + operations + "]"));
  } catch (const Error& error) {
    EXPECT_EQ(to_json(value), kUnpatched);
    return error.what();
  }
  return to_json(value);
}

TEST(JsonPatch, DoesEachOperation) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"op":"add","path":"/list/1","value":9})", R"({"a/b":1,"list":[1,9,2],"map":{"k":"v"}})"},
      {R"({"op":"add","path":"/list/-","value":null})", R"({"a/b":1,"list":[1,2,null],"map":{"k":"v"}})"},
      {R"({"op":"add","path":"/map/~01","value":0})", R"({"a/b":1,"list":[1,2],"map":{"k":"v","~1":0}})"},
      {R"({"op":"remove","path":"/a~1b"})", R"({"list":[1,2],"map":{"k":"v"}})"},
      {R"({"op":"replace","path":"/list/-1","value":3})", R"({"a/b":1,"list":[1,3],"map":{"k":"v"}})"},
      {R"({"op":"move","from":"/list/0","path":"/list/1"})", R"({"a/b":1,"list":[2,1],"map":{"k":"v"}})"},
      {R"({"op":"copy","from":"/map","path":"/map/k"})", R"({"a/b":1,"list":[1,2],"map":{"k":{"k":"v"}}})"},
      {R"({"op":"test","path":"/list","value":[1.0,2]},{"op":"replace","path":"","value":7})", "7"},
  };
  for (const auto& [patch, result] : cases) EXPECT_EQ(after_patch(patch), result) << patch;
}

TEST(JsonPatch, ChangesNothingWhenAnyOperationFails) {
  const std::pair<std::string, const char*> cases[] = {
      {R"({"op":"add","path":"/no/parent","value":1})", "its parent does not exist"},
      {R"({"op":"add","path":"/list/3","value":1})", "no place in a list of 2"},
      {R"({"op":"add","path":"/new"})", "no value"},
      {R"({"op":"replace","path":"/new","value":1})", "nothing at that path"},
      {R"({"op":"remove","path":"list"})", "must start with /"},
      {R"({"op":"remove"})", "no \"path\""},
      {R"({"op":"move","from":"/map","path":"/map/in"})", "inside it"},
      {R"({"op":"test","path":"/map/k","value":"w"})", "the test of /map/k failed"},
      {R"({"op":"merge","path":"","value":1})", "no such operation"},
  };
  for (const auto& [patch, cause] : cases) {
    EXPECT_THAT(after_patch(R"({"op":"remove","path":"/a~1b"},)" + patch), testing::HasSubstr(cause)) << patch;
  }
}

TEST(JsonPatch, RefusesCopiesThatDoubleWithoutEnd) {
  std::string patch = R"({"op":"add","path":"/list/-","value":")" + std::string(100'000, 'x') + "\"}";
  for (int i = 0; i < 60; ++i) patch += R"(,{"op":"copy","from":"/list","path":"/list/-"})";
  EXPECT_THAT(after_patch(patch), testing::HasSubstr("limit of 16 MiB"));
}

TEST(JsonPointer, SetsThroughMissingMapsButNotThroughScalarsOrPastAList) {
  Json value = parse_json(kUnpatched);
  EXPECT_FALSE(set_at(value, {"map", "k", "below"}, 1));
  EXPECT_FALSE(set_at(value, {"list", "2"}, 1));
  EXPECT_FALSE(remove_at(value, {"no", "such"}));
  EXPECT_EQ(to_json(value), kUnpatched);
  EXPECT_TRUE(set_at(value, {"new", "deep"}, 1));
  EXPECT_EQ(integer(value, {"new", "deep"}), 1);
  EXPECT_EQ(parse_pointer(pointer_step("~1/") + "/"), (Pointer{"~1/", ""}));
}

}  // namespace
}  // namespace base
