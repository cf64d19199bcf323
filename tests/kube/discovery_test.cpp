#include "kube/discovery.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "tests/support/scripted_server.hpp"

namespace kube {
namespace {

std::optional<Resource> resolved_by(std::vector<support::Answer> script, const std::string& group) {
  const support::ScriptedServer server(std::move(script));
  Client client({.url = server.url()});
  Discovery discovery(client);
  return base::run(discovery.resolve_in_group(group, "Thing"));
}

TEST(Discovery, AKindIsAbsentOnlyByTheServersOwnWord) {
  const auto proxy = support::answer(404, "no such route");
  const auto index = support::answer(
      200, R"({"kind":"APIGroupList","groups":[{"name":"apps","versions":[{"groupVersion":"apps/v1"}]}]})");
  EXPECT_THROW(resolved_by({proxy, proxy}, ""), base::Error);
  EXPECT_THROW(resolved_by({proxy}, "apps"), base::Error);
  EXPECT_THROW(resolved_by({index, proxy, proxy}, "apps"), base::Error);
  EXPECT_FALSE(resolved_by({index}, "example.com"));
  EXPECT_FALSE(resolved_by({index, support::answer(200, R"({"groupVersion":"apps/v1","resources":[]})")}, "apps"));
}

const support::Answer kThings =
    support::answer(200, R"({"groupVersion":"a.io/v1","resources":[{"name":"things","kind":"Thing"}]})");

TEST(Discovery, APassingFaultNeitherFailsAKindNorErasesIt) {
  const auto unavailable = support::answer(503, "");
  const support::ScriptedServer server({unavailable, kThings, unavailable, unavailable, unavailable,
                                        support::answer(200, R"({"groupVersion":"a.io/v1","resources":[]})")});
  Client client({.url = server.url()});
  Discovery discovery(client);
  EXPECT_TRUE(base::run(discovery.resolve("a.io/v1", "Thing")));
  discovery.forget("a.io");
  EXPECT_TRUE(base::run(discovery.resolve("a.io/v1", "Thing")));
  discovery.forget("a.io");
  EXPECT_FALSE(base::run(discovery.resolve("a.io/v1", "Thing")));
}

TEST(Discovery, OfOneKindsResourcesThatWhichCanBeWrittenAndReadComesFirst) {
  const auto resources = resources_in(base::parse_json(R"({"resources":[
      {"name":"views","kind":"Template","verbs":["get","list","watch"]},
      {"name":"processedtemplates","kind":"Template","verbs":["create"]},
      {"name":"templates","kind":"Template","verbs":["create","get","update"]}]})"));
  EXPECT_EQ(resources.at(0).plural, "templates");
}

}  // namespace
}  // namespace kube
