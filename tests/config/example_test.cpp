#include <regex>
#include <sstream>

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/yaml.hpp"
#include "config/load.hpp"
#include "config/table.hpp"

namespace config {
namespace {

const std::string kExampleFile = WORKSYNC_SOURCE_DIR "/config/worksync.yaml";

std::string uncommented_example(bool with_examples) {
  const std::regex commented_key("^( *)# ([a-z][A-Za-z]*: .*)$");
  std::istringstream lines(base::read_file(kExampleFile));
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    if (with_examples || !line.ends_with("# example")) text += std::regex_replace(line, commented_key, "$1$2") + "\n";
  }
  return text;
}

// A table that is bound to loaded settings shows their values where it would show the defaults.
std::map<std::string_view, std::string> shown_values(Settings settings) {
  std::map<std::string_view, std::string> values;
  for (const Setting& setting : table(settings)) values[setting.key] = setting.binding.default_text;
  return values;
}

TEST(Example, HasEveryKeyWithAValueThatIsAccepted) {
  const std::string text = uncommented_example(true);
  EXPECT_EQ(parse_file(text, kExampleFile).cluster.name, "shop-17");
  const base::Json tree = base::parse_yaml(text, kExampleFile).front().value;
  Settings defaults;
  for (const Setting& setting : table(defaults)) {
    std::string pointer = fmt::format("/{}", setting.key);
    std::ranges::replace(pointer, '.', '/');
    boost::system::error_code error;
    EXPECT_TRUE(setting.key.empty() || tree.find_pointer(pointer, error) != nullptr) << setting.key;
  }
}

TEST(Example, ShowsTheTrueDefaults) {
  const Settings shown = parse_file(uncommented_example(false), kExampleFile);
  EXPECT_EQ(shown_values(shown), shown_values({}));
  EXPECT_FALSE(shown.hub.report_credentials || shown.hub.report_impersonator);
  EXPECT_EQ(shown.controllers, Settings().controllers);
  EXPECT_EQ(shown.features, Settings().features);
}

TEST(Example, NamesNoClusterSoThatAFreshInstallRegistersNothing) {
  EXPECT_EQ(parse_file(base::read_file(kExampleFile), kExampleFile).cluster.name, "");
}

TEST(Manual, ListsEveryKeyWithItsFlagAndDefault) {
  const std::string manual = base::read_file(WORKSYNC_SOURCE_DIR "/docs/reference/configuration.md");
  Settings defaults;
  for (const Setting& setting : table(defaults)) {
    std::string row = fmt::format("`--{}`", setting.flag);
    if (!setting.key.empty()) row = fmt::format("| `{}` | {} |", setting.key, row);
    if (!setting.binding.default_text.empty()) row += fmt::format(" `{}` |", setting.binding.default_text);
    EXPECT_NE(manual.find(row), std::string::npos) << row;
  }
}

}  // namespace
}  // namespace config
