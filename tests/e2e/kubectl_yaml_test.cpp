#include <random>

#include "base/error.hpp"
#include "base/yaml.hpp"
#include "tests/e2e/harness/site.hpp"

namespace e2e {
namespace {

// Documents that each hold one scalar, of every style, valid or not.
class ScalarWriter {
 public:
  std::string document() {
    const std::string value = scalar();
    const std::array places{"  v: " + value, "  v:\n  - " + value, "  v: [" + value + ", last]",
                            "  v: {k: " + value + "}"};
    return "---\napiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\nspec:\n" +
           places.at(random_() % 6 % places.size()) + "\n";
  }

 private:
  std::string pick(std::initializer_list<const char*> choices) {
    return std::data(choices)[random_() % choices.size()];
  }

  std::string run_of(std::initializer_list<const char*> pieces) {
    std::string run;
    for (auto count = 1 + (random_() % 4); count > 0; --count) run += pick(pieces);
    return run;
  }

  std::string text() {
    return run_of({"word", "é",     "😀",      " ",   "  ",  "\t",  ":",      ": ",       "#",        " #",
                   "-",    "- ",    ",",       "]",   "%",   "&",   "|",      "''",       "\"",       "\\",
                   "\\n",  "\\x41", "\\u00e9", "\\N", "\\_", "\\0", "\n    ", "\n\n    ", "\n      ", "\\\n    "});
  }

  std::string scalar() {
    switch (random_() % 7) {
      case 0:
        return pick({"y", "N", "yes", "No", "ON", "oFF", "true", "False", "~", "null", "Null", "nULL", "", "=", "12:30",
                     "2024-01-31", "2001-12-14t21:59:43.10-05:00", "109.22963146154439", "0.9999999999999999"});
      case 1:
        return run_of({"0", "1", "7", "9", "-", "+", ".", "_", "e", "E", "0x", "0o", "0b", "F", "123456789"});
      case 2:
        return pick({"!!str ", "! ", "&anchor "}) + pick({"5", "no", "'5'", "1.50", "~"});
      case 3:
        return text();
      case 4:
        return "'" + text() + "'";
      case 5:
        return "\"" + text() + "\"";
      default:
        return pick({"|", ">"}) + pick({"", "-", "+", "2", "2-"}) + "\n    " + text() + pick({"", "\n", "\n\n"});
    }
  }

  std::mt19937 random_{1};
};

Finished read_by_kubectl(const std::string& yaml) {
  support::Scratch scratch;
  return run_to_end(servers_command({"kubectl", "member", "patch", "--local", "--type=json", "--patch",
                                     R"([{"op":"add","path":"/read","value":true}])", "--output=json", "--filename",
                                     scratch.write("in.yaml", yaml)}));
}

TEST(KubectlYaml, EveryStyleOfScalarIsReadOrRefusedAsKubectlDoes) {
  ScalarWriter writer;
  std::vector<std::pair<std::string, Json>> accepted;
  std::string all;
  int refused = 0;
  while (accepted.size() < 3000) {
    const std::string yaml = writer.document();
    try {
      accepted.emplace_back(yaml, base::at(base::parse_yaml(yaml, "in.yaml").at(0).value, {"spec"}));
      all += yaml;
    } catch (const base::Error& error) {
      // kubectl stops at the first mistake, so each costs a run of it.
      if (++refused <= 40) EXPECT_NE(read_by_kubectl(yaml).status, 0) << yaml << error.what();
    }
  }
  const Finished kubectl = read_by_kubectl(all);
  const auto theirs = base::parse_yaml(kubectl.output, "kubectl's output");
  ASSERT_EQ(theirs.size(), accepted.size()) << kubectl.log << accepted.at(theirs.size()).first;
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    EXPECT_EQ(accepted[i].second, base::at(theirs[i].value, {"spec"})) << accepted[i].first;
  }
}

}  // namespace
}  // namespace e2e
