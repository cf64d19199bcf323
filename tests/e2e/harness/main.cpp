#include <charconv>
#include <csignal>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/e2e/harness/options.hpp"

namespace {

e2e::Options given_options;

bool read_option(std::string_view name, std::string_view number) {
  if (name != "--steps" && name != "--seed") return false;
  const auto [end, error] =
      std::from_chars(number.begin(), number.end(), name == "--steps" ? given_options.steps : given_options.seed);
  return error == std::errc() && end == number.end();
}

}  // namespace

const e2e::Options& e2e::options() { return given_options; }

int main(int count, char** words) {
  std::signal(SIGPIPE, SIG_IGN);
  testing::InitGoogleMock(&count, words);
  for (int at = 1; at < count; at += 2) {
    if (at + 1 == count || !read_option(words[at], words[at + 1])) {
      fmt::print(stderr, "Usage: {} [--steps N] [--seed N] [GoogleTest's options]\n", words[0]);
      return 2;
    }
  }
  return RUN_ALL_TESTS();
}
