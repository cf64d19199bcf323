// Whose a field is, under each strategy that updates, and whatever the agent remembers.
#include <atomic>

#include "base/json_patch.hpp"
#include "tests/e2e/harness/admission.hpp"
#include "tests/e2e/harness/site.hpp"
#include "tests/support/yaml.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using support::yaml;
using testing::HasSubstr;
using testing::Not;

enum class Recall : std::uint8_t { running, restarted, new_store };

class Fields : public Site, public testing::WithParamInterface<std::tuple<std::string, Recall>> {
 protected:
  void SetUp() override { agent_ = &start_agent(); }

  [[nodiscard]] Json manifest(Json object) const {
    return annotated(std::move(object), work::kUpdateStrategy, std::get<0>(GetParam()));
  }
  [[nodiscard]] Json manifest(std::string_view api_version, std::string_view kind, std::string_view rest) const {
    return manifest(merged(kube::new_object(api_version, kind, ns, "one"), yaml(rest)));
  }
  [[nodiscard]] Json custom(std::string_view rest) const { return manifest(group() + "/v1", "Kiln", rest); }
  [[nodiscard]] std::string group() const { return cluster + ".example.com"; }
  static bool is_applied() { return std::get<0>(GetParam()) == "ServerSideApply"; }

  // The agent is away meanwhile, if this case has it restart.
  void meanwhile(const std::function<void()>& change) {
    const Recall recall = std::get<1>(GetParam());
    if (recall != Recall::running) agent_->stop();
    if (recall == Recall::new_store) std::filesystem::remove_all(scratch.path() / "state");
    change();
    if (recall != Recall::running) agent_ = &start_agent();
  }

  // Gives the Applied message.
  std::string roll(const Json& work, Json object, std::string_view applied = "True") {
    kube::set_label(object, "revision", std::to_string(++revision_));
    meanwhile([&] { revise(work, {object}); });
    return condition_message(await_applied(work, applied), "Applied");
  }

  void expect_no_write(const std::function<void()>& change = [] {}) {
    forget_requests();
    meanwhile(change);
    stays("nothing is written", [&] { return writes(member()).empty(); }, 700ms);
  }

  static Json live_at(const Json& object, std::string_view pointer) {
    const Json live = member().get(object);
    const Json* value = base::find_at(live, base::parse_pointer(pointer).value());
    return value != nullptr ? *value : Json();
  }

  Agent* agent_ = nullptr;
  int revision_ = 0;
};

std::string case_name(const testing::TestParamInfo<Fields::ParamType>& each) {
  constexpr std::array kNames{"Running", "Restarted", "NewStore"};
  return std::get<0>(each.param) + kNames.at(static_cast<std::size_t>(std::get<1>(each.param)));
}

INSTANTIATE_TEST_SUITE_P(Each, Fields,
                         testing::Combine(testing::Values("Replace", "ServerSideApply"),
                                          testing::Values(Recall::running, Recall::restarted, Recall::new_store)),
                         case_name);

TEST_P(Fields, WhatAdmissionAddedAtCreationStaysAndIsNotWrittenAgain) {
  const AdmissionWebhook webhook(ns, {"deployments"}, [](const Json& request) {
    return !is_creation(request) ? allow() : allow(yaml(R"([
        {op: add, path: /spec/template/spec/containers/0/resources, value: {limits: {cpu: '1'}}},
        {op: add, path: /spec/template/spec/containers/0/args/-, value: --traced},
        {op: replace, path: /spec/template/spec/containers/0/image, value: 'mirror/nginx:1'},
        {op: add, path: /spec/template/spec/containers/0, value: {name: mesh, image: mesh}}])"));
  });
  const auto app = [&](std::string_view args) {
    Json made = manifest(deployment("app"));
    base::set_at(made, {"spec", "template", "spec", "containers", "0", "args"}, yaml(args));
    return made;
  };
  const Json work = deliver("app", {app("[--a]")});
  const Json admitted = live_at(app("[]"), "/spec/template");
  expect_no_write();
  EXPECT_THAT(roll(work, app("[--a]")), HasSubstr("its own value for /spec/template/spec/containers/0/image"));
  EXPECT_EQ(live_at(app("[]"), "/spec/template"), admitted);

  roll(work, app("[--a, --b]"));
  EXPECT_THAT(base::items(live_at(app("[]"), "/spec/template/spec/containers/1/args")),
              testing::UnorderedElementsAre("--a", "--b", "--traced"));
}

TEST_P(Fields, WhatAdmissionAddsAtEveryWriteNeitherGrowsNorRolls) {
  std::atomic<int> stamps = 0;
  const AdmissionWebhook webhook(ns, {"deployments"}, [&](const Json&) {
    return allow(yaml(fmt::format(R"([{{op: add, path: /spec/template/metadata/annotations, value: {{at: '{}'}}}},
                                      {{op: add, path: /spec/template/spec/tolerations/-, value: {{key: edge}}}}])",
                                  ++stamps)));
  });
  const Json app =
      manifest(merged(deployment("app"), yaml("{spec: {template: {spec: {tolerations: [{key: shop}]}}}}")));
  const Json work = deliver("app", {app});
  expect_no_write();
  roll(work, app);
  roll(work, app);
  EXPECT_EQ(live_at(app, "/spec/template/spec/tolerations"), yaml("[{key: shop}, {key: edge}]"));
}

TEST_P(Fields, AValueThatAdmissionNoLongerOverrulesLandsWithTheNextRevision) {
  std::atomic<bool> caps = true;
  const AdmissionWebhook webhook(ns, {"deployments"}, [&](const Json&) {
    return caps ? allow(yaml("[{op: replace, path: /spec/replicas, value: 3}]")) : allow();
  });
  const Json app = manifest(deployment("app", 10));
  const Json work = deliver("app", {app});
  EXPECT_THAT(condition_message(work, "Applied"), HasSubstr("its own value for /spec/replicas"));
  caps = false;
  EXPECT_THAT(roll(work, app), Not(HasSubstr("replicas")));
  EXPECT_EQ(live_at(app, "/spec/replicas"), 10);
}

TEST_P(Fields, WhatTheHubWithdrewGoesAndWhatIsOthersStays) {
  const Json work = deliver("robot", {manifest("v1", "ServiceAccount", R"({automountServiceAccountToken: false,
      metadata: {finalizers: [hub.example.com/old]}, secrets: [{name: old}], imagePullSecrets: [{name: old}]})")});
  const Json next = manifest("v1", "ServiceAccount", R"({
      metadata: {finalizers: [hub.example.com/new]}, secrets: [{name: new}], imagePullSecrets: [{name: new}]})");
  expect_no_write([&] {
    member().patch(next, yaml(R"({metadata: {finalizers: [hub.example.com/old, site.example.com/theirs]},
        secrets: [{name: old}, {name: theirs}], imagePullSecrets: [{name: old}, {name: theirs}]})"));
  });
  for (int revisions = 0; revisions < 2; ++revisions) {
    roll(work, next);
    EXPECT_EQ(live_at(next, "/automountServiceAccountToken"), Json());
    EXPECT_THAT(base::items(live_at(next, "/metadata/finalizers")),
                testing::UnorderedElementsAre("hub.example.com/new", "site.example.com/theirs"));
    for (const char* list : {"/secrets", "/imagePullSecrets"})
      EXPECT_THAT(base::items(live_at(next, list)),
                  testing::UnorderedElementsAre(yaml("{name: new}"), yaml("{name: theirs}")));
  }
}

TEST_P(Fields, WhatKnownControllersFillStaysBesideIgnoredFieldsAndOtherEditsArePutBack) {
  Json app = annotated(manifest(deployment("app")), work::kIgnoreFields, "/spec/minReadySeconds");
  base::erase(app, {"spec", "replicas"});
  const Json work = deliver("app", {app});
  expect_no_write([&] {
    member().patch(app, yaml(R"({spec: {replicas: 6, minReadySeconds: 9,
        template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: noon}}}}})"));
  });
  const Json filled = live_at(app, "/spec");
  meanwhile([&] {
    member().patch(app, yaml("{spec: {template: {spec: {containers: [{name: main, image: 'edited:1'}]}}}}"));
    if (!is_applied()) member().patch(app, yaml("{spec: {template: {spec: {hostNetwork: true}}}}"));
  });
  eventually("only the edits are undone", [&] { return live_at(app, "/spec") == filled; });
  roll(work, app);
  EXPECT_EQ(live_at(app, "/spec"), filled);
}

TEST_P(Fields, AKeyThatSomebodyRemovedIsPutBack) {
  const AdmissionWebhook webhook(ns, {"configmaps"}, [](const Json& request) {
    return is_creation(request) ? allow(yaml("[{op: add, path: /data/site, value: north}]")) : allow();
  });
  const Json settings_map = manifest(config_map("settings"));
  deliver("settings", {settings_map});
  meanwhile([&] { member().patch(settings_map, yaml("{data: {value: null}}")); });
  eventually("it is back", [&] { return live_value("settings") == "wanted"; });
  EXPECT_EQ(live_at(settings_map, "/data/site"), "north");
}

TEST_P(Fields, PlaceholdersAreFilledAndAStatedValueStillWins) {
  const Json empty = manifest("v1", "Secret", "{type: kubernetes.io/tls, data: {tls.crt: '', tls.key: ''}}");
  const Json work = deliver("serving", {empty});
  expect_no_write([&] { member().patch(empty, yaml("{data: {tls.crt: YQ==, tls.key: Yg==, ca.crt: Yw==}}")); });
  EXPECT_THAT(roll(work, empty), Not(HasSubstr("own value")));
  EXPECT_EQ(live_at(empty, "/data"), yaml("{tls.crt: YQ==, tls.key: Yg==, ca.crt: Yw==}"));
  roll(work, merged(empty, yaml("{data: {tls.crt: ZA==, tls.key: ZQ==}}")));
  EXPECT_EQ(live_at(empty, "/data/tls.crt"), "ZA==");
}

TEST_P(Fields, ADefaultThatTheNewManifestRulesOutDoesNotBlockIt) {
  const Json work = deliver("app", {manifest(deployment("app"))});
  const Json next = manifest(merged(deployment("app"), yaml("{spec: {paused: true, strategy: {type: Recreate}}}")));
  roll(work, next);
  EXPECT_EQ(live_at(next, "/spec/strategy"), yaml("{type: Recreate}"));
  roll(work, manifest(deployment("app")));
  EXPECT_EQ(live_at(next, "/spec/strategy/type"), "RollingUpdate");
  EXPECT_EQ(live_at(next, "/spec/paused"), Json());
}

TEST_P(Fields, AChangeThatARetainRuleUsedToHideIsRefusedAloud) {
  const auto job = [&](std::string_view team) {
    return manifest("batch/v1", "Job",
                    fmt::format(R"({{spec: {{template: {{metadata: {{labels: {{team: {}}}}},
        spec: {{restartPolicy: Never, containers: [{{name: main, image: task}}]}}}}}}}})",
                                team));
  };
  const Json task = deliver("task", {job("a")});
  roll(task, job("a"));
  EXPECT_THAT(roll(task, job("b"), "False"), HasSubstr("immutable"));

  const auto service = [&](std::string_view more) {
    return manifest("v1", "Service", fmt::format("{{spec: {{ports: [{{port: 80}}], {}}}}}", more));
  };
  EXPECT_THAT(roll(deliver("peers", {service("clusterIP: None")}), service(""), "False"), HasSubstr("stay headless"));
}

TEST_P(Fields, WhatAnOperatorFilledForGoodDoesNotBlockTheHubsChange) {
  const AdmissionWebhook webhook(ns, {"configmaps"}, [](const Json& request) {
    const Json& before = base::at(request, {"oldObject", "data", "zone"});
    return before.is_null() || before == base::at(request, {"object", "data", "zone"}) ? allow()
                                                                                       : deny(403, "zone is immutable");
  });
  const Json work = deliver("disk", {manifest(config_map("disk"))});
  member().patch(config_map("disk"), setting({"data", "zone"}, "north"));
  const std::string said = roll(work, manifest(config_map("disk", "larger")));
  EXPECT_EQ(live_at(config_map("disk"), "/data"), yaml("{value: larger, zone: north}"));
  if (!is_applied()) EXPECT_THAT(said, HasSubstr("refuses to take out what others added at /data/zone"));
}

TEST_P(Fields, ALocalSuspensionHoldsUntilTheHubChangesThatField) {
  constexpr std::string_view kFlux = "kustomize.toolkit.fluxcd.io";
  const Json definition = kube::new_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "",
                                           fmt::format("kustomizations.{}", kFlux));
  if (!member().has(definition)) member().define(kFlux, "Kustomization");
  const auto apps = [&](std::string_view spec) {
    return manifest(fmt::format("{}/v1", kFlux), "Kustomization", fmt::format("{{spec: {{path: a, {}}}}}", spec));
  };
  const Json work = deliver("apps", {apps("")});
  expect_no_write([&] { member().patch(apps(""), yaml("{spec: {suspend: true}}")); });
  roll(work, apps(""));
  EXPECT_EQ(live_at(apps(""), "/spec/suspend"), true);
  roll(work, apps("suspend: false"));
  EXPECT_EQ(live_at(apps(""), "/spec/suspend"), false);

  member().patch(apps(""), yaml("{spec: {suspend: true}}"));
  EXPECT_THAT(roll(work, apps("suspend: false")), HasSubstr("its own value for /spec/suspend"));
  EXPECT_EQ(live_at(apps(""), "/spec/suspend"), true);
}

TEST_P(Fields, AnUnknownFieldIsRefusedUnlessAHubValidatedItAndThenArrivesWithItsDefinition) {
  member().define(group(), "Kiln");
  const auto know = [&](std::string_view fields) {
    member().patch(kube::new_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "kilns." + group()),
                   yaml(fmt::format(R"({{spec: {{versions: [{{name: v1, served: true, storage: true, schema: {{
        openAPIV3Schema: {{type: object, properties: {{spec: {{type: object, properties: {{{}}}}}}}}}}}}}]}}}})",
                                    fields)));
  };
  know("heat: {type: integer}");
  const Json kiln = custom("{spec: {heat: 1, limit: 2}}");
  const Json work = put_work("kiln", {kiln});
  EXPECT_THAT(await_refusal(work), HasSubstr("spec.limit"));
  EXPECT_FALSE(member().has(kiln));

  EXPECT_THAT(roll(work, annotated(kiln, work::kTemplateUid, "1")), HasSubstr("dropped, spec.limit"));
  EXPECT_EQ(live_at(kiln, "/spec"), yaml("{heat: 1}"));
  expect_no_write();
  meanwhile([&] { know("heat: {type: integer}, limit: {type: integer}"); });
  eventually("the field arrives", [&] { return live_at(kiln, "/spec/limit") == 2; });
  eventually("the Work no longer names it",
             [&] { return condition_message(hub().get(work), "Applied") == "Manifest has been successfully applied"; });
}

class FieldSettings : public Site {};

TEST_F(FieldSettings, FieldValidationOverrulesAndARefusalDeletesNothing) {
  const Json misspelt = annotated(merged(config_map("settings"), yaml("{dtaa: {a: b}}")), work::kRecreate, "true");
  Agent& lenient = start_agent({"--field-validation=Warn"});
  const Json work = deliver("settings", {misspelt});
  EXPECT_THAT(condition_message(work, "Applied"), HasSubstr("dropped, dtaa"));
  EXPECT_THAT(run_command({"status"}).output, HasSubstr("dropped, dtaa"));
  eventually("it is counted", [&] { return lenient.metric("worksync_objects_altered") == 1; });
  lenient.stop();

  forget_requests();
  start_agent({"--field-validation=Strict"});
  EXPECT_THAT(await_refusal(revise(work, {annotated(misspelt, work::kTemplateUid, "1")})), HasSubstr("dtaa"));
  EXPECT_THAT(writes(member()), testing::Each(testing::Field(&Audited::verb, testing::Ne("delete"))));
  EXPECT_EQ(live_value("settings"), "wanted");
}

TEST_F(FieldSettings, AWarningReachesTheWorkAndDiffWithoutASecretsValue) {
  const AdmissionWebhook webhook(ns, {"secrets"}, [](const Json&) {
    return merged(allow(), yaml("{warnings: ['hunter22 is a weak password']}"));
  });
  const Json work = put_work(
      "login", {merged(kube::new_object("v1", "Secret", ns, "login"), yaml("{stringData: {word: hunter22}}"))});
  EXPECT_THAT(run_command({"diff"}).output, HasSubstr("warns: *** is a weak password"));
  const Agent& agent = start_agent();
  EXPECT_THAT(condition_message(await_applied(work), "Applied"), HasSubstr("warns: *** is a weak password"));
  EXPECT_THAT(agent.log(), Not(HasSubstr("hunter22")));
}

TEST_F(FieldSettings, AKeyThatAReplacementWroteGoesUnderServerSideApply) {
  start_agent();
  const auto with_data = [&](std::string_view data) {
    return annotated(merged(kube::new_object("v1", "ConfigMap", ns, "shared"), setting({"data"}, yaml(data))),
                     work::kUpdateStrategy, "ServerSideApply");
  };
  const Json work = deliver("shared", {annotated(with_data("{a: x, b: x, c: x}"), work::kUpdateStrategy, "Replace")});
  await_applied(revise(work, {with_data("{a: x, b: x}")}));
  member().patch(config_map("shared"), setting({"data", "theirs"}, "x"));
  await_applied(revise(work, {with_data("{a: x}")}));
  EXPECT_EQ(base::at(member().get(config_map("shared")), {"data"}), yaml("{a: x, theirs: x}"));
}

TEST_F(FieldSettings, ABoundVolumeIsNotTakenFromItsClaim) {
  start_agent();
  const auto volume = [&](std::string_view claim) {
    return merged(kube::new_object("v1", "PersistentVolume", "", cluster), yaml(fmt::format(R"({{spec: {{
        capacity: {{storage: 1Gi}}, accessModes: [ReadWriteOnce], csi: {{driver: disk.example.com, volumeHandle: '1'}},
        claimRef: {{namespace: shop, name: {}}}}}}})",
                                                                                            claim)));
  };
  const Json work = deliver("disk", {volume("first")});
  await_applied(revise(work, {volume("second")}));
  member().patch(volume("second"), setting({"spec", "claimRef", "uid"}, "bound"));
  EXPECT_THAT(await_refusal(revise(work, {volume("third")})), HasSubstr("bound to the claim shop/second"));
  EXPECT_EQ(base::at(member().get(volume("second")), {"spec", "claimRef"}),
            yaml("{namespace: shop, name: second, uid: bound}"));
}

TEST_F(FieldSettings, AWebhooksConflictIsTheObjectsFailureWithItsMessage) {
  const AdmissionWebhook webhook(ns, {"configmaps"}, [](const Json&) { return deny(409, "not on this site"); });
  const Agent& agent = start_agent();
  EXPECT_THAT(await_refusal(put_work("settings", {config_map("settings")})), HasSubstr("not on this site"));
  EXPECT_EQ(agent.metric(R"(worksync_server_up{server="member"})"), 1);
}

}  // namespace
}  // namespace e2e
