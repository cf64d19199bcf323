#include "base/yaml.hpp"

#include <random>

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace base {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string yaml_as_json(std::string_view yaml, YamlOptions options = {}) {
  std::string all;
  for (const auto& document : parse_yaml(yaml, "f.yaml", options)) all += to_json(document.value);
  return all;
}

std::string yaml_refusal(std::string_view yaml, YamlOptions options = {}) {
  try {
    return "accepted: " + yaml_as_json(yaml, options);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Yaml, TypesScalarsAsKubectlDoes) {
  EXPECT_EQ(yaml_as_json("[y, No, OFF, oN, 'yes', ~, null, 'null', !!str 5, !!int '5', !!binary aGk=]"),
            R"([true,false,false,"oN","yes",null,null,"null","5",5,"hi"])");
  EXPECT_EQ(yaml_as_json("[0755, 0o17, 0x1F, 0b11, 1_000, 089, 1e3, 1.0, -.5, +7, 18446744073709551615]"),
            "[493,15,31,3,1000,89,1000,1,-0.5,7,18446744073709551615]");
  EXPECT_EQ(yaml_as_json("[12:30, 2024-01-31, 1.2.3, 500m, 0x, 1e999, inf, -nan, _1, .]"),
            R"(["12:30","2024-01-31","1.2.3","500m","0x","1e999","inf","-nan","_1","."])");
  EXPECT_EQ(yaml_as_json("on: 1\n0x10: 2\n'on': 3"), R"({"true":1,"16":2,"on":3})");
}

TEST(Yaml, MergesInDocumentOrderAndTakesTheLastDuplicate) {
  EXPECT_EQ(yaml_as_json("- &a {p: 1, q: 1}\n- &b {p: 2}\n- {q: 0, <<: *a}\n- {<<: [*b, *a], q: 3}\n- {k: 1, k: 2}"),
            R"([{"p":1,"q":1},{"p":2},{"q":1,"p":1},{"p":2,"q":3},{"k":2}])");
}

TEST(Yaml, ReadsAFileHoweverItWasSaved) {
  using std::string_view_literals::operator""sv;
  for (const auto saved : {"a: |\n  é\n---\nb: 1"sv, "\ufeffa: |\r\n  é\r\n---\r\nb: 1\r\n"sv, "a: |\r  é\r---\rb: 1"sv,
                           "---\n# none\n---\na: |\n  é\n...\n--- # next\n\ufeffb: 1\n---\n"sv,
                           R"({"a": "\u00e9\n"} {"b": 1.0})"sv, "{\"a\": \"é\\n\"}\n---\n{b: 1,}"sv}) {
    EXPECT_EQ(yaml_as_json(saved), R"({"a":"é\n"}{"b":1})") << saved;
  }
  EXPECT_EQ(yaml_as_json("\xff\xfek\0:\0 \0\xe9\0"sv), R"({"k":"é"})");
  EXPECT_EQ(yaml_as_json(R"({"k": "\ud83d\ude00 \" \\"})"), R"({"k":"😀 \" \\"})");
  EXPECT_EQ(yaml_as_json(R"(k: "\_\N.")"), "{\"k\":\"\xc2\xa0\\u0085.\"}");
  EXPECT_EQ(yaml_as_json(""), "");
}

TEST(Yaml, NamesTheLineOfAMistakeButNoValue) {
  const std::pair<const char*, const char*> cases[] = {
      {"a: 1\nb: [hunter2\n", "f.yaml:2: not valid YAML"},
      {"a: 1\nb: \"hunter2\nc: 1\n", "f.yaml:2: not valid YAML: a quote"},
      {"  a: 1\nb: hunter2\n", "f.yaml:2: not valid YAML: this belongs to nothing"},
      {"a:\n  b: 1\n\tc: hunter2\n", "f.yaml:3: not valid YAML: indent with spaces"},
      {"a:\u00a0hunter2\nb: 1\n", "f.yaml:1: not valid YAML: a no-break space"},
      {"```yaml\na: hunter2\n```\n", "f.yaml:1: not valid YAML: a Markdown code fence"},
      {"a:\n  b: 1\n  hunter2:5\n", "f.yaml:3: not valid YAML: a key needs a colon and a space"},
      {"a: 1\nb: hunter2\x7f", "f.yaml:2: not valid YAML: control characters"},
      {",", "f.yaml:1: not valid YAML"},
      {"a: 1\nb: hunter2\xff", "f.yaml:2: not valid UTF-8"},
      {"a: hunter2\x04\nb: 1", "f.yaml:1: holds a control character"},
      {"a: &a [*a]", "f.yaml:1: an alias stands inside its own anchor"},
      {"a: *hunter2", "f.yaml:1: not valid YAML"},
      {"a: 1\nb: {{ hunter2 }}", "f.yaml:2: a key is a map"},
      {"a: .inf", "f.yaml:1: JSON has no infinity"},
      {"<<: hunter2", "f.yaml:1: << takes a map"},
  };
  for (const auto& [yaml, message] : cases) {
    EXPECT_THAT(yaml_refusal(yaml), testing::AllOf(HasSubstr(message), Not(HasSubstr("hunter2")))) << yaml;
  }
}

TEST(Yaml, CanKeepScalarsAsTypedAndRefuseDuplicateKeys) {
  const YamlOptions strict{.parser = YamlParser::yaml_cpp, .refuse_duplicate_keys = true, .scalars_as_text = true};
  EXPECT_EQ(yaml_as_json("region: no\nname: 007\nzone:\n", strict), R"({"region":"no","name":"007","zone":null})");
  EXPECT_EQ(yaml_as_json("<<: {a: 1}\na: 2", strict), R"({"a":"2"})");
  EXPECT_THAT(yaml_refusal(",", strict), HasSubstr("f.yaml:1: not valid YAML"));
  EXPECT_THAT(yaml_refusal("a: 1\nb: 'open\n", strict), HasSubstr("f.yaml:2: not valid YAML: a quote"));
  EXPECT_THAT(yaml_refusal(std::string(1 << 20, '['), strict), HasSubstr("limit of 512 KiB"));
  EXPECT_EQ(yaml_refusal("a: 1\nb: 2\na: 3", strict), "f.yaml:3: duplicate key \"a\"");
  EXPECT_EQ(yaml_refusal("{\"a\": 1,\n\"a\": 3}", strict), "f.yaml:2: duplicate key \"a\"");
}

TEST(Yaml, KnowsTheLineOfAKeyOrElseOfItsNearestAncestor) {
  for (const auto* file :
       {"k: 0\n---\nfirst: 1\na/b:\n- 1\n- c: 2\n", "{}\n\n{\"first\": 1,\n\"a/b\": [\n1,\n{\"c\": 2}]}"}) {
    const auto document = parse_yaml(file, "f").back();
    EXPECT_EQ(document.line_of(""), 3);
    EXPECT_EQ(document.line_of("/a~1b"), 4);
    EXPECT_EQ(document.line_of("/a~1b/0"), 5);
    EXPECT_EQ(document.line_of("/a~1b/1/c/below"), 6);
    EXPECT_EQ(document.line_of("/a~1b/7"), 4);
  }
}

TEST(Yaml, AcceptsNestingUpToTheLimitAlsoThroughAliases) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(yaml_as_json(nested(256)), nested(256));
  EXPECT_THAT(yaml_refusal(nested(257)), HasSubstr("limit of 256"));
  EXPECT_THAT(yaml_refusal("{\"a\":" + nested(300) + "}"), HasSubstr("limit of 256"));
  EXPECT_THAT(yaml_refusal("- &a " + nested(255) + "\n- [*a]"), HasSubstr("f.yaml:2: nested deeper"));
}

TEST(Yaml, PrintsBlocksWithSortedKeys) {
  const Json value = parse_json(R"({"p10": [{"b": "1", "a": []}, ["yes", null]], "p9": {"t": "a\nb\n", "u": "a: b"}})");
  EXPECT_EQ(to_yaml(value),
            "p9:\n  t: |\n    a\n    b\n  u: 'a: b'\np10:\n- a: []\n  b: \"1\"\n- - \"yes\"\n  - null\n");
}

TEST(Yaml, ReadsBackWhatItPrints) {
  const std::vector<std::string> pieces = {" ",   " ",  "\n", "\t",     "\r",     "#",  ":",
                                           "-",   "?",  "'",  "\"",     "\\",     "[",  "}",
                                           ",",   "&",  "*",  "|",      "null",   "no", "1e3",
                                           "0",   "<<", "é",  "\u00a0", "\ufeff", "😀", "%",
                                           "---", ".",  "~",  "!",      "word",   ">",  std::string(70, 'x')};
  std::mt19937 random(1);
  const auto word = [&] {
    std::string made;
    for (auto count = random() % 7; count > 0; --count) made += pieces[random() % pieces.size()];
    return made;
  };
  for (int round = 0; round < 3000; ++round) {
    Json value;
    ensure(value, {word(), word()}) = Array{word(), Object{{word(), word()}}, 0.1 * round + 0.05};
    ensure(value, {"last"}) = word();
    const std::string printed = to_yaml(value);
    ASSERT_EQ(parse_yaml(printed, printed).at(0).value, value) << printed;
  }
}

}  // namespace
}  // namespace base
