#include "policy/site_overrides.hpp"
#include "tests/policy/writing.hpp"

// How a site's values get into its Works.
namespace policy::writing {
namespace {

using testing::Not;

std::string table(std::string_view fields) {
  return object("worksync.io/v1alpha1", "SiteValues", "name: shops", fields);
}
std::string east_has(std::string_view values) { return table(fmt::format("sites: {{east: {{{}}}}}", values)); }
std::string key_secret(std::string_view fields) { return object("v1", "Secret", "name: key, namespace: shop", fields); }
std::string tills(std::string_view container = "image: till") {
  return object(
      "apps/v1", "Deployment", "name: till, namespace: shop",
      fmt::format("spec: {{replicas: '${{site:tills}}', template: {{spec: {{containers: [{{name: main, {}}}]}}}}}}",
                  container));
}

Json filled(const std::string& yaml) {
  return manifest_in(rendered(yaml, "east", {.propagate_all = true}).works.at(0));
}
Json filled_data(const std::string& yaml) { return base::at(filled(yaml), {"data"}); }
std::string fault_in(const std::string& yaml) { return refusal(yaml, {.propagate_all = true}); }
Warnings warnings_of(const std::string& yaml) { return rendered(yaml, "east", {.propagate_all = true}).warnings; }

std::string explained(const std::string& yaml) {
  Explanation explanation;
  render_for_cluster(Input::from(folder_with(yaml).files), "east", &explanation, {.propagate_all = true});
  return explanation.text();
}

// All that a hub would hold for each site, and under "" its bindings.
std::map<std::string, std::string> hub_contents(const std::string& yaml, const std::vector<std::string>& chosen) {
  const Input input = Input::from(folder_with(yaml).files);
  HubRenderer renderer(input, {parsed(cluster("east")), parsed(cluster("north")), parsed(cluster("west"))}, {},
                       {.propagate_all = true});
  std::vector<const Json*> sites;
  for (const Json& each : renderer.clusters()) {
    if (std::ranges::count(chosen, kube::name_of(each)) > 0) renderer.choose(*sites.emplace_back(&each));
  }
  std::map<std::string, std::string> contents;
  for (const auto& binding : drained(renderer.bindings())) contents[""] += base::to_json(binding);
  for (const Json* site : sites) {
    for (const auto& made : drained(renderer.works(*site, {})))
      contents[std::string(kube::name_of(*site))] += base::to_json(made);
  }
  return contents;
}

TEST(Substitution, ALoneReferenceKeepsItsType) {
  const auto spec = "spec: {a: '${site:a}', b: '${site:b}', c: ['${site:c}'], d: '${site:d}', e: '${site:e}'}";
  const Json got = filled(object("example.com/v1", "Shop", "name: it, namespace: shop", spec) +
                          east_has("a: 3, b: true, c: {x: [1, null]}, d: '004', e: ''"));
  EXPECT_EQ(base::at(got, {"spec"}), parsed("{a: 3, b: true, c: [{x: [1, null]}], d: '004', e: ''}"));
}

TEST(Substitution, TextIsJoinedAndEscapesAreUndone) {
  for (const auto& [written, wanted] : std::map<std::string, std::string>{
           {"${site:a}${site:a}", "33"},
           {"${site:name}.example.com/${site:b}/${site:c}", "east.example.com/true/1.5"},
           {"$${site:a}", "${site:a}"},
           {"$${site: ${site:a}", "${site: 3"},
           {"$$${site:a}", "$${site:a}"},
           {"${site:dollar}${site:a}", "$3"},
           {"${HOME} $${HOME} ${site} ${Site:a} $(site:a)", "${HOME} $${HOME} ${site} ${Site:a} $(site:a)"}}) {
    const Json data =
        filled_data(config_map("a", "", "it: '" + written + "'") + east_has("a: 3, b: true, c: 1.5, dollar: $"));
    EXPECT_EQ(base::text(data, {"it"}), wanted);
  }
}

TEST(Substitution, TheSitesNameNeedsNoTable) {
  EXPECT_EQ(filled_data(config_map("a", "", "it: '${site:name}'")), parsed("it: east"));
}

TEST(Substitution, AValueIsNeverExpandedOrParsed) {
  const auto yaml = config_map("a", "", "one: '${site:a}', two: '<${site:a}>', three: '$${site:b}'") +
                    overriding("plaintext: [{operator: add, path: /data/four, value: '${site:a}'}]") +
                    east_has("a: '${site:b} $${site:b} ${site: {x: 1}', b: wrong");
  const std::string value = "${site:b} $${site:b} ${site: {x: 1}";
  EXPECT_EQ(filled_data(yaml),
            (base::Object{{"one", value}, {"two", "<" + value + ">"}, {"three", "${site:b}"}, {"four", value}}));
  // The output of `render` is valid input.
  const Rendering again = rendered(base::to_yaml(rendered(yaml, "east", {.propagate_all = true}).works.at(0)));
  EXPECT_EQ(base::at(manifest_in(again.works.at(0)), {"data"}), filled_data(yaml));
  EXPECT_THAT(again.warnings, ElementsAre());
}

TEST(Substitution, EveryOverriderTakesValues) {
  const Json got = filled(
      tills("image: 'till:${site:version}'") +
      overriding("imageOverrider: [{component: Registry, operator: replace, value: '${site:mirror}'}], "
                 "commandOverrider: [{containerName: main, operator: add, value: '${site:command}'}], "
                 "argsOverrider: [{containerName: main, operator: add, value: ['--tills=${site:tills}']}], "
                 "labelsOverrider: [{operator: add, value: {site: '${site:name}'}}], "
                 "annotationsOverrider: [{operator: add, value: '${site:notes}'}], "
                 "plaintext: [{operator: add, path: '/spec/${site:field}', value: '${site:tills}'}]") +
      east_has(
          "tills: 3, version: '1.10', mirror: m.example.com, command: [a, b], notes: {x: z}, field: minReadySeconds"));
  EXPECT_EQ(base::at(got, {"spec"}),
            parsed("{replicas: 3, minReadySeconds: 3, template: {spec: {containers: [{name: main, "
                   "image: 'm.example.com/till:1.10', command: [a, b], args: [--tills=3]}]}}}"));
  EXPECT_EQ(kube::label(got, "site"), "east");
  EXPECT_EQ(kube::annotation(got, "x"), "z");
}

TEST(Substitution, AFieldOverriderKeepsAValuesSpellingOrRefuses) {
  const auto with = [](std::string_view document) {
    return config_map("a", "", fmt::format("doc: '{}'", document)) + east_has("store: '004', tills: 3") +
           overriding(
               "fieldOverrider: [{fieldPath: /data/doc, yaml: [{subPath: /tills, operator: add, value: "
               "'${site:tills}'}, {subPath: /copy, operator: add, value: '${site:store}'}]}]");
  };
  EXPECT_EQ(parsed(base::text(filled_data(with("store: \"${site:store}\"")), {"doc"})),
            parsed("{store: '004', copy: '004', tills: 3}"));
  EXPECT_THAT(fault_in(with("store: ${site:store}")), HasSubstr("would change the spelling of the value store"));
}

TEST(Substitution, OverridesSelectByTheLabelsThatValuesGive) {
  const auto yaml =
      config_map("a", "labels: '${site:labels}'", "it: plain") + east_has("labels: {size: big}") +
      policy_of("OverridePolicy", "big",
                "resourceSelectors: [{apiVersion: v1, kind: ConfigMap, labelSelector: {matchLabels: {size: "
                "big}}}], overriders: {plaintext: [{operator: replace, path: /data/it, value: big}]}");
  EXPECT_EQ(filled_data(yaml), parsed("it: big"));
  EXPECT_EQ(kube::label(filled(yaml), "size"), "big");
}

TEST(Substitution, AMalformedReferenceIsRefusedWithoutQuotingTheText) {
  for (const std::string written : {"${site:}", "${site:a", "${site: a}", "${site:a:-x}", "${site:${site:a}}"}) {
    const std::string said = fault_in(key_secret("stringData: {it: 'ledger" + written + "'}") + east_has("a: x"));
    EXPECT_THAT(said, HasSubstr("in.yaml:2: Secret shop/key: stringData.it: after ${site: must come a name"))
        << written;
    EXPECT_THAT(said, Not(HasSubstr("ledger")));
  }
  EXPECT_THAT(fault_in(config_map("a", "", "it: ${site:a}")), HasSubstr("in.yaml:2: not valid YAML: between { }"));
}

TEST(Substitution, IdentityCannotVary) {
  for (const auto& yaml :
       {object("v1", "ConfigMap", "name: 'a-${site:name}'"), object("v1", "'${site:name}'", "name: a"),
        object("v1", "ConfigMap", "name: a, namespace: '${site:name}'"), object("'${site:name}'", "Shop", "name: a"),
        overriding("plaintext: [{operator: add, path: /metadata/name, value: '${site:name}'}]") + config_map("a"),
        overriding("plaintext: [{operator: add, path: /metadata/namespace, value: '${site:name}'}]") +
            config_map("a")}) {
    EXPECT_THAT(fault_in(yaml), testing::StartsWith("in.yaml:2: ")) << yaml;
    EXPECT_THAT(fault_in(yaml), HasSubstr("cannot vary by site")) << yaml;
  }
}

TEST(Substitution, PlacementCannotDependOnAValue) {
  const auto by_label = "resourceSelectors: [{apiVersion: v1, kind: ConfigMap, labelSelector: {matchLabels: {a: b}}}]";
  for (const auto& [yaml, cause] : std::map<std::string, std::string>{
           {spread("placement: {clusterAffinity: {clusterNames: ['${site:name}']}}"), "go only into templates"},
           {policy_of("OverridePolicy", "p", "targetCluster: {exclude: ['${site:name}']}"), "go only into templates"},
           {cluster("east", "labels: {a: '${site:name}'}"), "go only into templates"},
           {tills() + spread("placement: {replicaScheduling: {replicaSchedulingType: Divided}}"), "cannot be divided"},
           {config_map("a", "labels: {a: '${site:name}'}") + policy_of("PropagationPolicy", "p", by_label),
            "cannot select by the label a"},
           {deployment(1, "volumes: [{secret: {secretName: 'k${site:tills}'}}]") + key_secret("") +
                spread("propagateDeps: true"),
            "propagateDeps cannot follow"}})
    EXPECT_THAT(refusal(yaml + east_has("tills: 3")), HasSubstr(cause)) << yaml;
}

TEST(Substitution, WhatAServerWouldRefuseIsRefusedFirst) {
  const auto patch = overriding("plaintext: [{operator: add, path: /data/it, value: '${site:number}'}]");
  for (const auto& [yaml, cause] : std::map<std::string, std::string>{
           {config_map("a", "", "it: '${site:number}'"),
            "data.it: must be a string; put its value in quotes in the table"},
           {config_map("a", "", "it: '${site:list}'"), "data.it: must be a string, not a map or a list"},
           {config_map("a", "", "it: 'x${site:list}'"), "data.it: the value list is a map or a list"},
           {config_map("a", "labels: {it: '${site:text}'}"), "metadata.labels.it: must be at most 63"},
           {config_map("a", "labels: '${site:text}'"), "metadata.labels: must be a map"},
           {config_map("a", "annotations: {it: '${site:number}'}"), "metadata.annotations.it: must be a string"},
           {key_secret("data: {it: '${site:text}'}"), "data.it: must be base64"},
           {key_secret("stringData: {it: '${site:number}'}"), "stringData.it: must be a string"},
           {tills(), "spec.replicas: must be a whole number; write its value in the table without quotes"},
           {deployment(1, "containers: [{env: [{name: A, value: '${site:number}'}]}]"),
            "env[0].value: must be a string"},
           {patch + config_map("a"), "/data/it must be a string"},
           {overriding("imageOverrider: [{component: Tag, operator: replace, value: '${site:number}'}]") +
                deployment(1),
            "imageOverrider[0].value: must be a string; put it in quotes in the table"}}) {
    const std::string said = fault_in(yaml + east_has("number: 4711, text: Main Street, list: [1], tills: '3'"));
    EXPECT_THAT(
        said, testing::AllOf(testing::StartsWith("in.yaml:2: "), HasSubstr(cause),
                             testing::EndsWith("\nfor the site east"), Not(HasSubstr("4711")), Not(HasSubstr("Main"))));
  }
  EXPECT_EQ(filled_data(key_secret("data: {it: '${site:a}'}") + east_has("a: a2lsbg==")), parsed("it: a2lsbg=="));
}

TEST(Substitution, AMissingValueNamesEveryChosenSiteThatNeedsIt) {
  const auto yaml =
      config_map("a", "", "it: '${site:store}'") + east_has("store: '17'") +
      policy_of("OverridePolicy", "p",
                "targetCluster: {clusterNames: [west]}, overriders: {labelsOverrider: [{operator: add, value: {a: "
                "'${site:tier}'}}]}");
  EXPECT_EQ(refusal_of([&] { hub_contents(yaml, {"east", "north", "west"}); }),
            "in.yaml:2: ConfigMap shop/a: data.it: the value store is missing from the SiteValues table, and has no "
            "default\nfor 2 sites: north, west\n"
            "in.yaml:6: OverridePolicy shop/p: spec.overriders.labelsOverrider[0].value.a: the value tier is missing "
            "from the SiteValues table, and has no default\nfor the site west");
  EXPECT_THAT(refusal_of([&] { hub_contents(yaml, {"east", "north"}); }), Not(HasSubstr("west")));
  EXPECT_THAT(hub_contents(yaml, {"east"})["east"], HasSubstr(R"("it":"17")"));
  EXPECT_THAT(fault_in(config_map("a", "", "it: '${site:store}'")), HasSubstr("needs a SiteValues table"));
}

TEST(Substitution, ASiteNeedsNoValueForWhatItDoesNotGet) {
  const auto yaml = config_map("a", "", "it: '${site:store}'") + east_has("store: '17'") +
                    spread("placement: {clusterAffinity: {clusterNames: [east]}}");
  EXPECT_THAT(rendered(yaml, "west").works, ElementsAre());
}

TEST(Substitution, OneSitesValuesReachNoOtherSiteAndNoBinding) {
  const auto with = [](std::string_view east) {
    return hub_contents(
        tills("image: till, resources: {requests: {cpu: '${site:cpu}'}}") +
            deployment(
                2, "nodeSelector: {a: '${site:cpu}'}, containers: [{resources: {requests: {cpu: '${site:cpu}'}}}]") +
            overriding("labelsOverrider: [{operator: add, value: {cpu: '${site:cpu}'}}]") +
            table(fmt::format("defaults: {{tills: 2, cpu: 5m}}, sites: {{east: {{{}}}}}", east)),
        {"east", "west"});
  };
  auto before = with("");
  auto after = with("tills: 7, cpu: 777m");
  EXPECT_THAT(after["east"], testing::AllOf(HasSubstr(R"("replicas":7)"), HasSubstr("777m")));
  EXPECT_EQ(after["west"], before["west"]);
  EXPECT_EQ(after[""], before[""]);
  EXPECT_THAT(after[""], Not(HasSubstr("${site:")));
}

TEST(Substitution, TheExplanationShowsEachValueButNoneOfASecrets) {
  const auto yaml =
      config_map("a", "", "store: '${site:store}', url: 'db://${site:password}'") +
      key_secret("stringData: {it: '${site:password}', site: '${site:name}'}") +
      east_has("store: '004', password: ledger-1, token: ledger-2") +
      overriding(
          "annotationsOverrider: [{operator: add, value: {a: '${site:token}'}}], plaintext: [{operator: add, "
          "path: /data, value: {}}]");
  EXPECT_THAT(explained(yaml), HasSubstr("  ${site:store} is \"004\" (in.yaml:6)\n"));
  EXPECT_THAT(explained(yaml), HasSubstr("  ${site:password} is (hidden) (in.yaml:6)\n"));
  EXPECT_THAT(explained(yaml), Not(HasSubstr("ledger")));
  const std::string said =
      fault_in(key_secret("stringData: {it: '${site:password}'}") + east_has("password: 'led ger'") + deployment(1) +
               overriding("imageOverrider: [{component: Tag, operator: replace, value: '${site:password}'}]"));
  EXPECT_THAT(said, testing::AllOf(HasSubstr("is neither a tag nor a digest"), Not(HasSubstr("led ger"))));
}

TEST(Substitution, WhatDoesNothingGetsAWarning) {
  const auto uses = config_map("a", "", "it: 'x${site:tills}'");
  EXPECT_THAT(warnings_of(uses + east_has("tills: 1")), ElementsAre());
  EXPECT_THAT(warnings_of(uses + table("defaults: {tills: 1}, sites: {east: {tils: 2}}")),
              ElementsAre("in.yaml:4: SiteValues shops: nothing refers to tils"));
  EXPECT_THAT(fault_in(uses + table("defaults: {tills: 1}, sites: {east: {Tills: 2}}")),
              HasSubstr("Tills differs only in case from ${site:tills}"));
  const auto mistyped = uses + cluster("east") + table("defaults: {tills: 1}, sites: {eats: {tills: 2}}");
  EXPECT_THAT(warnings_of(mistyped),
              ElementsAre("in.yaml:6: SiteValues shops: no Cluster is named eats; the Cluster east has no row"));
  EXPECT_THAT(refusal(mistyped, {.propagate_all = true, .strict = true}), HasSubstr("no Cluster is named eats"));
  const auto in_key = object("example.com/v1", "Shop", "name: it, namespace: shop", "spec: {'${site:name}': 1}");
  EXPECT_EQ(base::at(filled(in_key), {"spec"}), parsed("'${site:name}': 1"));
  EXPECT_THAT(warnings_of(in_key), ElementsAre(HasSubstr("only values are filled in")));
  EXPECT_THAT(warnings_of(object("work.karmada.io/v1alpha1", "Work", "name: it",
                                 "spec: {workload: {manifests: [" + uses.substr(4) + "]}}")),
              ElementsAre(HasSubstr("a Work is taken as written")));
}

TEST(Substitution, ASitesOwnOverridesHaveATableOfTheirOwn) {
  const auto site_has = [](const std::string& values) {
    const auto patch = overriding("plaintext: [{operator: add, path: /data/two, value: '${site:name}-${site:a}'}]");
    Json manifest = filled(config_map("a", "", "one: '$${site:a}'"));
    SiteOverrides::from(folder_with(patch + values), parsed(cluster("east"))).apply(manifest);
    return base::at(manifest, {"data"});
  };
  EXPECT_EQ(site_has(east_has("a: 1")), parsed("{one: '${site:a}', two: east-1}"));
  EXPECT_THAT(refusal_of([&] { site_has(""); }), HasSubstr("needs a SiteValues table"));
}

}  // namespace
}  // namespace policy::writing
