#include <gmock/gmock.h>

#include "base/text.hpp"
#include "interpret/interpreter.hpp"
#include "interpret/rule.hpp"
#include "interpret/webhook.hpp"
#include "tests/interpret/objects.hpp"

namespace interpret {
namespace {

using base::Json;
using base::parse_json;

Json service_script(std::string_view operation, std::string_view script) {
  Json spec = parse_json(R"({"target":{"apiVersion":"v1","kind":"Service"}})");
  base::ensure(spec, {"customizations", operation, "luaScript"}) = script;
  return spec;
}

Json reporting(std::string_view author) {
  return service_script("statusReflection", fmt::format("function ReflectStatus() return {{by = '{}'}} end", author));
}

TEST(Precedence, GoesFromLocalToHubToWebhookToBuiltIn) {
  const Json service = typed("v1", "Service");
  Interpreter interpreter;
  std::set<std::uint64_t> revisions;
  const auto reflect = [&](const Configuration& configuration) {
    interpreter.configure(configuration);
    revisions.insert(interpreter.revision("v1", "Service"));
    return base::run(interpreter.reflect(service));
  };
  Configuration configuration;
  EXPECT_EQ(reflect(configuration).status, nullptr);
  const Json hooks = parse_json(R"([{"name":"h","rules":[
      {"operations":["InterpretStatus"],"apiGroups":[""],"apiVersions":["*"],"kinds":["Service"]}]}])");
  base::ensure(configuration.hub, {"webhooks"}) = base::Object{{"b", hooks}, {"a", hooks}};
  EXPECT_THAT(reflect(configuration).status_error, testing::StartsWith("InterpretStatus by webhook a/h failed"));
  base::ensure(configuration.hub, {"customizations"}) = base::Object{{"b", reporting("b")}, {"a", reporting("a")}};
  EXPECT_EQ(base::text(reflect(configuration).status, {"by"}), "a");
  configuration.local = base::Object{{"z", reporting("local")}};
  EXPECT_EQ(base::text(reflect(configuration).status, {"by"}), "local");
  EXPECT_EQ(reflect(configuration).health, Health::healthy);
  EXPECT_EQ(revisions.size(), 4);
  EXPECT_EQ(interpreter.revision("v1", "Pod"), 0);
}

TEST(Precedence, ARetainScriptReplacesTheBuiltInRuleAndMayNotRenameTheObject) {
  Interpreter interpreter;
  const auto retain_with = [&](std::string_view body) {
    const auto script = fmt::format("function Retain(d) {} return d end", body);
    Json customization = service_script("retention", script);
    base::ensure(customization, {"target", "kind"}) = "ServiceAccount";
    interpreter.configure({.local = base::Object{{"a", customization}}});
  };
  const Json desired = typed("v1", "ServiceAccount", R"({"metadata":{"name":"a","resourceVersion":"7"}})");
  const Json live = typed("v1", "ServiceAccount");
  EXPECT_THAT(interpreter.retained_fields(desired, live), testing::SizeIs(2));
  retain_with("d.metadata.resourceVersion = nil");
  EXPECT_EQ(base::run(interpreter.retain(desired, live)), desired);
  EXPECT_THAT(interpreter.retained_fields(desired, live), testing::IsEmpty());
  retain_with("d.metadata.name = 'b'");
  EXPECT_THROW(base::run(interpreter.retain(desired, live)), base::Error);
}

class Admitting : public testing::Test {
 protected:
  // A bad object's call hangs until `release_` rings, and then overruns.
  base::Task<Json> call(bool bad) {
    ++calls_;
    if (bad) co_await release_.wait();
    co_await base::sleep(base::Duration(1));
    if (bad) throw Overrun("too slow");
    co_return true;
  }

  base::Task<> ask(std::string name, int version) {
    const Json object = base::Object{{"metadata", base::Object{{"name", name}}}, {"version", version}};
    const Question question{.object = &object};
    try {
      co_await bulkhead_.run(question, [&] { return call(name.starts_with("bad")); });
      outcomes_[name] = "answered";
    } catch (const base::Error& error) {
      outcomes_[name] = base::split(error.what(), ',').front();
    }
  }

  void turn_until(std::size_t count) {
    while (outcomes_.size() < count) base::run(base::sleep(base::Duration(2)));
  }

  void finish(const std::string& name, int version) {
    outcomes_.clear();
    release_.set();
    base::run(ask(name, version));
    outcomes_.clear();
  }

  Bulkhead bulkhead_{{.patience = std::chrono::seconds(1), .memory = std::chrono::minutes(1)}};
  base::Event release_;
  int calls_ = 0;
  std::map<std::string, std::string> outcomes_;
};

TEST_F(Admitting, ABurstOfQuickCallsWaitsItsTurn) {
  for (int i = 0; i < 16; ++i) base::spawn(ask(fmt::format("good{}", i), 1));
  turn_until(16);
  EXPECT_THAT(outcomes_, testing::Each(testing::Pair(testing::_, "answered")));
}

TEST_F(Admitting, HundredsOfHangingObjectsHoldOneWorkerAndStarveNoGoodOne) {
  base::run(ask("good", 1));
  outcomes_.clear();
  for (int i = 0; i < 300; ++i) base::spawn(ask(fmt::format("bad{}", i), 1));
  base::spawn(ask("good", 2));
  turn_until(300);
  EXPECT_EQ(outcomes_["good"], "answered");
  EXPECT_EQ(outcomes_["bad299"], "not asked");
  EXPECT_EQ(calls_, 3);
  release_.set();
  turn_until(301);
  EXPECT_EQ(outcomes_["bad0"], "too slow");
}

TEST_F(Admitting, AnObjectThatOverranIsAskedAboutAgainOnlyWhenItChangesAndThenOutOfTheWay) {
  finish("bad", 1);
  base::run(ask("bad", 1));
  EXPECT_EQ(outcomes_["bad"], "too slow");
  EXPECT_EQ(calls_, 1);
  outcomes_.clear();
  base::spawn(ask("bad", 2));
  base::run(ask("new", 1));
  EXPECT_EQ(outcomes_["new"], "answered");
  EXPECT_EQ(calls_, 3);
  release_.set();
  turn_until(2);
}

TEST(Webhook, AServiceIsDialledByItsAddressAndVerifiedByItsName) {
  const Json hook = parse_json(R"({"clientConfig":{"service":{"namespace":"n","name":"s","path":"a b?"}}})");
  const auto url = [&](std::string_view service) { return webhook_address(hook, parse_json(service)).endpoint.url; };
  EXPECT_EQ(url(R"({"clusterIP":"fd00::1","ports":[{"port":443}]})"), "https://[fd00::1]:443");
  EXPECT_EQ(url(R"({"type":"ExternalName","externalName":"example.com"})"), "https://example.com:443");
  EXPECT_EQ(url("null"), "https://s.n.svc:443");
  EXPECT_THROW(url(R"({"clusterIP":"None","ports":[{"port":443}]})"), base::Error);
  EXPECT_THROW(url(R"({"clusterIP":"10.0.0.1","ports":[{"port":80}]})"), base::Error);
  EXPECT_EQ(webhook_address(hook, nullptr).endpoint.tls_server_name, "s.n.svc");
  EXPECT_EQ(webhook_address(hook, nullptr).path, "/a%20b%3F");
  EXPECT_THROW(webhook_address(parse_json(R"({"clientConfig":{"url":"http://example.com"}})"), nullptr), base::Error);
}

TEST(Webhook, OnlyAWholeAnswerToOurRequestCounts) {
  const Json secret = typed("v1", "Secret");
  const auto answer = [&](Operation operation, const std::string& response) -> std::string {
    try {
      const Json reply = parse_json(R"({"response":{"uid":"u","successful":true)" + response + "}}");
      return base::to_json(webhook_answer({.operation = operation, .object = &secret}, "u", reply));
    } catch (const base::Error& error) {
      return error.what();
    }
  };
  using testing::HasSubstr;
  const auto patch = R"(,"patch":")" + base::to_base64(R"([{"op":"add","path":"/a","value":1}])") + '"';
  EXPECT_THAT(answer(Operation::retain, patch + R"(,"patchType":"JSONPatch")"), HasSubstr(R"("a":1)"));
  EXPECT_THAT(answer(Operation::retain, patch), HasSubstr("patchType"));
  EXPECT_EQ(answer(Operation::retain, ""), base::to_json(secret));
  EXPECT_THAT(answer(Operation::retain, R"(,"uid":"other")"), HasSubstr("uid"));
  EXPECT_THAT(answer(Operation::status, ""), HasSubstr("rawStatus"));
  EXPECT_THAT(answer(Operation::health, ""), HasSubstr("healthy"));
  EXPECT_EQ(answer(Operation::health, R"(,"healthy":false)"), "false");
  EXPECT_EQ(answer(Operation::health, R"(,"successful":false,"status":{"message":"hunter2"})"),
            "it refused: its reason is withheld because the object is a Secret");
}

TEST(ThirdPartyKinds, ReportTheirOwnFieldsAndVerdicts) {
  struct Case {
    const char* api_version;
    const char* kind;
    const char* live;
    const char* status;
    Health health;
  };
  const std::vector<Case> cases = {
      {"kustomize.toolkit.fluxcd.io/v1", "Kustomization", R"({"metadata":{"generation":1}})", "{}", Health::unhealthy},
      {"source.toolkit.fluxcd.io/v1beta2", "HelmChart",
       R"({"metadata":{"generation":3},"status":{"private":1,"artifact":{},
           "conditions":[{"type":"Ready","status":"True","reason":"ChartPullSucceeded"}]}})",
       R"({"generation":3,"conditions":[{"type":"Ready","status":"True","reason":"ChartPullSucceeded"}]})",
       Health::healthy},
      {"apps.kruise.io/v1alpha1", "CloneSet", R"({"spec":{"replicas":1},"status":{"replicas":0}})", R"({"replicas":0})",
       Health::unknown},
      {"apps.kruise.io/v1alpha1", "SidecarSet", R"({"status":{"matchedPods":2}})",
       R"({"matchedPods":2,"readyPods":0,"updatedPods":0})", Health::unhealthy},
      {"flink.apache.org/v1beta1", "FlinkDeployment",
       R"({"status":{"jobStatus":{"state":"CREATED"},"error":"x ErrImagePull"}})",
       R"({"jobStatus":{"state":"CREATED"},"error":"x ErrImagePull"})", Health::healthy},
      {"kubeflow.org/v2beta1", "MPIJob", R"({"status":{"replicaStatuses":{"Worker":{"active":1,"labelSelector":1}}}})",
       R"({"replicaStatuses":{"Worker":{"active":1}}})", Health::unhealthy},
      {"ray.io/v1", "RayJob", R"({"status":{"jobDeploymentStatus":"Complete"}})",
       R"({"jobDeploymentStatus":"Complete"})", Health::unhealthy}};
  Interpreter interpreter;
  for (const auto& c : cases) {
    const auto live = typed(c.api_version, c.kind, c.live);
    const auto reflection = base::run(interpreter.reflect(live));
    EXPECT_EQ(reflection.status, parse_json(c.status)) << c.kind;
    EXPECT_EQ(reflection.health, c.health) << c.kind;
  }
}

}  // namespace
}  // namespace interpret
