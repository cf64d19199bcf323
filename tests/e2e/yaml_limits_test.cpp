#include <gmock/gmock.h>

#include "tests/e2e/harness/site.hpp"

namespace e2e {
namespace {

std::string repeated(std::string_view piece, std::size_t bytes) {
  std::string text(piece);
  while (text.size() * 2 <= bytes) text += text;
  return text;
}

std::string alias_explosion() {
  std::string yaml = "a0: &a0 [x]\n";
  for (int level = 1; level < 40; ++level) yaml += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", level, level - 1);
  return yaml;
}

// Under a cap on memory and on time, a reader without the limit is killed instead of answering.
std::string capped_refusal(const std::string& file) {
#if __has_feature(address_sanitizer)
  // The sanitizer reserves terabytes of addresses.
  const std::string cap = "export ASAN_OPTIONS=hard_rss_limit_mb=2048";
#else
  const std::string cap = "ulimit -v 524288";
#endif
  const auto result = run_to_end(
      {"sh", "-c", cap + R"( && exec timeout 60 "$@")", "sh", worksync_binary(), "render", file, "--cluster", "east"});
  EXPECT_EQ(result.status, 1) << result.log;
  EXPECT_EQ(result.output, "");
  return result.log;
}

TEST(YamlLimits, EachIsRefusedByNameInBoundedMemoryAndTime) {
  constexpr std::size_t kLarge = 8 << 20;
  const std::pair<std::string, const char*> cases[] = {
      {alias_explosion(), "aliases expanded, the file is larger than the limit of 64 MiB"},
      {"a: &a " + repeated("x", 1 << 20) + "\nb:\n" + repeated("- *a\n", 1 << 20), "limit of 64 MiB"},
      {repeated("- ", kLarge), "limit of 256"},
      {repeated("{\"a\":", kLarge), "limit of 256"},
      {repeated("[", 1024), "limit of 256"},
      {repeated("[", kLarge), "limit of 256"},
      {"{\"a\": \"" + repeated("x", 16 << 20) + "x\"}", "limit of 16 MiB"},
      {R"({"a": [)" + repeated(R"({"k":"abcdefgh"},)", 40 << 20) + "0]}",
       "an object is larger than the limit of 16 MiB"},
      {",", "not valid YAML"},
  };
  support::Scratch scratch;
  for (const auto& [yaml, message] : cases) {
    EXPECT_THAT(capped_refusal(scratch.write("in.yaml", yaml)), testing::HasSubstr(message)) << yaml.substr(0, 40);
  }
  std::filesystem::resize_file(scratch.path() / "in.yaml", std::uintmax_t{4} << 30);
  EXPECT_THAT(capped_refusal(scratch.path() / "in.yaml"), testing::HasSubstr("limit of 64 MiB"));
}

}  // namespace
}  // namespace e2e
