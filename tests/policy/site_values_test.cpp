#include "tests/policy/writing.hpp"

// How a table is read.
namespace policy::writing {
namespace {

// `rows` begin on line 4.
std::string block_table(std::string_view rows) {
  return fmt::format("apiVersion: worksync.io/v1alpha1\nkind: SiteValues\nmetadata: {{name: shops}}\n{}\n", rows);
}

std::string value_in(const std::string& yaml, std::string_view site, std::string_view name) {
  const Input input = Input::from(folder_with(yaml).files);
  const auto* value = input.values.find(site, name);
  return value == nullptr ? "missing" : base::to_json(value->json);
}

std::string table_refusal(std::string_view rows) {
  return refusal_of([&] { Input::from(folder_with(block_table(rows)).files); });
}

TEST(SiteValues, ASitesOwnValueBeatsTheDefault) {
  const auto yaml = block_table("defaults: {tills: 2}\nsites:\n  east: {tills: 3, store: \"004\"}\n  west:");
  EXPECT_EQ(value_in(yaml, "east", "tills"), "3");
  EXPECT_EQ(value_in(yaml, "west", "tills"), "2");
  EXPECT_EQ(value_in(yaml, "north", "tills"), "2");
  EXPECT_EQ(value_in(yaml, "east", "store"), R"("004")");
  EXPECT_EQ(value_in(yaml, "west", "store"), "missing");
}

TEST(SiteValues, WhatYamlWouldRespellIsRefusedWithoutQuotingIt) {
  for (const std::string typed : {"004", "089", "1.10", "2.0", "0x1F", "0o17", "1e3", "1_000", "+49", ".5", "-0",
                                  "123456789012345678901234", "yes", "NO", "Off"}) {
    for (const auto& value : {typed, "[" + typed + "]", "{inner: " + typed + "}"}) {
      const std::string said = table_refusal("sites:\n  east:\n    store: " + value);
      EXPECT_THAT(said, HasSubstr("in.yaml:6: SiteValues shops: sites.east.store: YAML reads this")) << value;
      EXPECT_THAT(said, testing::Not(HasSubstr(typed)));
    }
    EXPECT_EQ(value_in(block_table("defaults: {store: '" + typed + "'}"), "east", "store"), '"' + typed + '"');
  }
}

TEST(SiteValues, WhatKeepsItsSpellingNeedsNoQuotes) {
  for (const auto& [typed, json] : std::map<std::string, std::string>{{"0", "0"},
                                                                      {"-17", "-17"},
                                                                      {"1.5", "1.5"},
                                                                      {"false", "false"},
                                                                      {"TRUE", "true"},
                                                                      {"12:30", R"("12:30")"},
                                                                      {"1.10.2", R"("1.10.2")"},
                                                                      {"2026-01-02", R"("2026-01-02")"},
                                                                      {"!!str 004", R"("004")"},
                                                                      {"\"\"", R"("")"}})
    EXPECT_EQ(value_in(block_table("defaults:\n  it: " + typed), "east", "it"), json);
}

TEST(SiteValues, KeysStayAsTheyWereTyped) {
  const auto yaml = block_table("sites:\n  no: {on: {y: 1}}\n  004: {a: 1}\n  4: {a: 2}");
  EXPECT_EQ(value_in(yaml, "no", "on"), R"({"y":1})");
  EXPECT_EQ(value_in(yaml, "004", "a"), "1");
  EXPECT_EQ(value_in(yaml, "4", "a"), "2");
}

TEST(SiteValues, ARowsOwnValueBeatsAMergedOne) {
  const auto yaml = block_table("sites:\n  east: &big {tills: 9, size: big}\n  west: {tills: 8, <<: *big}");
  EXPECT_EQ(value_in(yaml, "west", "tills"), "8");
  EXPECT_EQ(value_in(yaml, "west", "size"), R"("big")");
}

TEST(SiteValues, MistakesAreNamedWithTheirLines) {
  for (const auto& [rows, cause] : std::map<std::string, std::string>{
           {"sites:\n  east: {a: 1}\n  east: {b: 1}",
            ":6: SiteValues shops: sites: east is written twice, first on line 5"},
           {"defaults:\n  a: 1\n  a: 1", ":6: SiteValues shops: defaults: a is written twice"},
           {"sites: {}\nsites: {}", ":5: SiteValues shops: sites is written twice"},
           {"spec: {sites: {}}", ":4: SiteValues shops: spec: unknown field"},
           {"Sites: {}", "Sites: unknown field"},
           {"sites: [east]", ":4: SiteValues shops: sites: must be a map"},
           {"sites:\n  east:\n  store: x", ":6: SiteValues shops: sites.store: must be a map"},
           {"sites:\n  East: {a: 1}", ":5: SiteValues shops: sites: a site's name must be"},
           {"defaults:\n  name: x", ":5: SiteValues shops: defaults.name: ${site:name} is always"},
           {"defaults:\n  a:", ":5: SiteValues shops: defaults.a: has no value"},
           {"defaults: {a: ~}", "defaults.a: has no value"}})
    EXPECT_THAT(table_refusal(rows), HasSubstr(cause)) << rows;
}

TEST(SiteValues, AKeyThatMayBePartOfAValueIsNotQuoted) {
  for (const auto* rows : {"defaults: {password: kiln,ledger}", "defaults: {password:ledger}"}) {
    EXPECT_THAT(table_refusal(rows), HasSubstr("in.yaml:4"));
    EXPECT_THAT(table_refusal(rows), testing::Not(HasSubstr("ledger")));
  }
}

TEST(SiteValues, TablesAddUpUnlessTheyDisagree) {
  const auto both = [](std::string_view one, std::string_view other) {
    return Input::from({{"a.yaml", block_table(one)}, {"b.yaml", block_table(other)}});
  };
  const Input input = both("defaults: {a: 1}\nsites: {east: {b: 1}}", "sites: {east: {a: 2, b: 1}}");
  EXPECT_EQ(input.values.find("east", "a")->json, 2);
  EXPECT_EQ(refusal_of([&] { both("sites: {east: {b: 1}}", "\nsites: {east: {b: '1'}}"); }),
            "b.yaml:5: SiteValues shops: sites.east.b: differs from the value at a.yaml:4");
  EXPECT_THAT(refusal_of([&] { both("defaults: {b: 1}", "defaults: {b: 2}"); }), HasSubstr("defaults.b: differs"));
}

TEST(SiteValues, AMisspeltTableIsNeverATemplate) {
  for (const auto& [api_version, kind] : std::map<std::string, std::string>{{"worksync.io/v1", "SiteValues"},
                                                                            {"worksync.io/v1alpha1", "Values"},
                                                                            {"worksinc.io/v1alpha1", "SiteValues"},
                                                                            {"v1", "siteValues"}})
    EXPECT_THAT(refusal(object(api_version, kind, "name: shops", "sites: {}")), HasSubstr("must be")) << api_version;
}

TEST(SiteValues, AreReadFromAListFromJsonAndAsWindowsSavesThem) {
  const std::string json = R"({"kind": "List", "items": [{"apiVersion": "worksync.io/v1alpha1", "kind": "SiteValues",
                               "metadata": {"name": "shops"}, "defaults": {"a": 1.5}}]})";
  EXPECT_EQ(value_in(json, "east", "a"), "1.5");
  EXPECT_EQ(value_in("\xef\xbb\xbf" + block_table("defaults:\r\n  a: 7\r"), "east", "a"), "7");
}

}  // namespace
}  // namespace policy::writing
