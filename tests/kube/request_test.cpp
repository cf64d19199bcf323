#include "kube/request.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace kube {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(ApiPath, LeavesOutThePartsThatAreEmpty) {
  EXPECT_EQ(api_path("v1", "configmaps", "shop", "web"), "/api/v1/namespaces/shop/configmaps/web");
  EXPECT_EQ(api_path("v1", "namespaces", "", "shop"), "/api/v1/namespaces/shop");
  EXPECT_EQ(api_path("apps/v1", "deployments", "shop"), "/apis/apps/v1/namespaces/shop/deployments");
  EXPECT_EQ(api_path("apps/v1", "deployments"), "/apis/apps/v1/deployments");
  EXPECT_EQ(api_path("apps/v1", ""), "/apis/apps/v1");
}

TEST(ApiPath, KeepsANameInsideItsSegment) {
  const std::vector<std::pair<const char*, std::string>> cases{
      {"system:view", "system%3Aview"},
      {"a?dryRun=All", "a%3FdryRun%3DAll"},
      {"a#b c", "a%23b%20c"},
      {"a\r\nb", "a%0D%0Ab"},
      {"...", "..."},
  };
  for (const auto& [name, escaped] : cases) {
    EXPECT_THAT(api_path("v1", "x", "", name), testing::StrCaseEq("/api/v1/x/" + escaped));
    EXPECT_THAT(api_path("v1", "", name), testing::StrCaseEq("/api/v1/namespaces/" + escaped));
  }
}

TEST(ApiPath, RefusesANameThatWouldReachAnotherObject) {
  for (const char* name : {".", "..", "a/b", "../secrets", "a%2Fb"}) {
    EXPECT_THAT([&] { api_path("v1", "pods", "shop", name); }, ThrowsMessage<base::Error>(HasSubstr(name)));
    EXPECT_THROW(api_path("v1", "pods", name, "web"), base::Error) << name;
  }
  for (const char* version : {"", "apps/", "/v1", "apps/v1/x", "../v1", "apps/.."}) {
    EXPECT_THROW(api_path(version, "pods"), base::Error) << version;
  }
}

TEST(Reply, TheProblemIsTheServersOwnMessageWhereThereIsOne) {
  EXPECT_EQ((Reply{.code = 403, .body = R"({"kind":"Status","message":"not for you"})"}.problem()), "not for you");
  EXPECT_EQ((Reply{.failure = "no route"}.problem()), "no route");
  EXPECT_THAT((Reply{.code = 500, .body = "[]"}.problem()), HasSubstr("500"));
}

TEST(Reply, AProxysPageIsNeverQuoted) {
  const Reply reply{.code = 502, .body = "<html>Authorization: Bearer hunter2</html>"};
  EXPECT_THAT(reply.problem(), testing::AllOf(HasSubstr("502"), testing::Not(HasSubstr("hunter2"))));
}

TEST(Reply, GivesJsonOnlyForASuccessThatHoldsAnObject) {
  EXPECT_EQ(base::integer(Reply{.code = 201, .body = R"({"a":1})"}.json(), {"a"}), 1);
  for (const Reply& reply : {Reply{.code = 404, .body = "{}"}, Reply{.code = 302, .body = "{}"}, Reply{.code = 200},
                             Reply{.code = 200, .body = "[]"}, Reply{.failure = "cut"}}) {
    EXPECT_THROW(std::ignore = reply.json(), base::Error) << reply.code << " " << reply.body;
  }
}

Reply refusal(int code, std::string_view reason, std::string_view message) {
  const base::Json status = base::Object{
      {"kind", "Status"}, {"reason", reason}, {"message", message}, {"details", base::Object{{"name", "web"}}}};
  return {.code = code, .body = base::to_json(status)};
}

TEST(Reply, OnlyAStatusSaysWhatIsMissingForbiddenOrInConflict) {
  EXPECT_TRUE(refusal(404, "NotFound", "").not_found());
  EXPECT_TRUE(refusal(404, "NotFound", "").object_missing());
  EXPECT_TRUE(refusal(403, "Forbidden", "").forbidden());
  for (const char* body : {"", "404 page not found", "{}", R"({"details":{"name":"web"}})"}) {
    const Reply missing{.code = 404, .body = body};
    EXPECT_FALSE(missing.not_found() || missing.object_missing()) << body;
    EXPECT_FALSE((Reply{.code = 403, .body = body}.forbidden())) << body;
    EXPECT_FALSE((Reply{.code = 409, .body = body}.lost_race())) << body;
  }
}

TEST(Reply, ARaceIsLostOnlyToAnotherWrite) {
  const std::string cannot = R"(Operation cannot be fulfilled on configmaps "web": )";
  EXPECT_TRUE(refusal(409, "Conflict", cannot + "the object has been modified").lost_race());
  EXPECT_TRUE(refusal(409, "Conflict", cannot + "Precondition failed: UID in precondition").lost_race());
  EXPECT_TRUE(refusal(409, "AlreadyExists", R"(configmaps "web" already exists)").lost_race());
  const std::string denied = R"(admission webhook "a.example.com" denied the request: )";
  EXPECT_FALSE(refusal(409, "Conflict", denied + cannot).lost_race());
  EXPECT_FALSE(refusal(409, "AlreadyExists", denied + "the host already exists").lost_race());
  EXPECT_FALSE(refusal(409, "Conflict", "Apply failed with 1 conflict").lost_race());
  EXPECT_FALSE((Reply{.code = 409, .body = "conflict"}.lost_race()));
}

TEST(Warnings, AreUnquotedAndTakenOnlyWithCode299) {
  using testing::ElementsAre;
  EXPECT_THAT(parse_warnings(R"(299 - "unknown field \"spec.a\\b\"")"), ElementsAre(R"(unknown field "spec.a\b")"));
  EXPECT_THAT(parse_warnings(R"(299 - "a, b", 110 cache:80 "stale" "Sun, 09 Sep 2001 01:46:40 GMT",299 - "c")"),
              ElementsAre("a, b", "c"));
  EXPECT_THAT(parse_warnings(R"(299 - "whole", 299 - "cut\)"), ElementsAre("whole"));
  EXPECT_THAT(parse_warnings("299 - unquoted"), ElementsAre());
}

TEST(Reply, TheCauseIsNotLostBehindALongInvalidValue) {
  const auto problem_with = [](const std::string& value) {
    const base::Object status{{"kind", "Status"},
                              {"message", "spec: Invalid value: " + value + ": field is immutable"}};
    return Reply{.code = 422, .body = base::to_json(status)}.problem();
  };
  EXPECT_EQ(problem_with(R"({"a":{"b":"}\""},"c":")" + std::string(20000, 'x') + R"("})"),
            "spec: Invalid value: {...}: field is immutable");
  EXPECT_EQ(problem_with(R"({"a":1})"), R"(spec: Invalid value: {"a":1}: field is immutable)");
}

}  // namespace
}  // namespace kube
