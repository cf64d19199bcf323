#include "kube/discovery.hpp"

#include <gtest/gtest.h>

#include "kube/error.hpp"
#include "tests/support/scripted_server.hpp"

namespace kube {
namespace {

std::optional<Resource> resolved_by(std::vector<support::Answer> script, const std::string& group) {
  const support::ScriptedServer server(std::move(script));
  Client client({.url = server.url()});
  Discovery discovery(client);
  return run(discovery.resolve_in_group(group, "Thing"));
}

TEST(Discovery, AKindIsAbsentOnlyByTheServersOwnWord) {
  const auto proxy = support::answer(404, "no such route");
  const auto index = support::answer(
      200, R"({"kind":"APIGroupList","groups":[{"name":"apps","versions":[{"groupVersion":"apps/v1"}]}]})");
  EXPECT_THROW(resolved_by({proxy}, ""), Error);
  EXPECT_THROW(resolved_by({proxy}, "apps"), Error);
  EXPECT_THROW(resolved_by({index, proxy}, "apps"), Error);
  EXPECT_FALSE(resolved_by({index}, "example.com"));
  EXPECT_FALSE(resolved_by({index, support::answer(200, R"({"groupVersion":"apps/v1","resources":[]})")}, "apps"));
}

}  // namespace
}  // namespace kube
