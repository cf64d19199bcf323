#include "base/json.hpp"
#include "base/metrics.hpp"
#include "cli/build_info.hpp"
#include "cli/commands.hpp"

namespace cli {
namespace {

constexpr std::string_view kKarmadaVersion = "v1.18.2";

std::string short_commit() { return std::string(build_info::kCommit.substr(0, 7)); }

int print_version(const Arguments& arguments) {
  if (arguments.value("output") == "json") {
    fmt::print("{}", base::to_pretty_json(base::Object{{"version", version()},
                                                       {"commit", build_info::kCommit},
                                                       {"treeState", build_info::kTreeState},
                                                       {"date", build_info::kDate},
                                                       {"compiler", build_info::kCompiler},
                                                       {"platform", build_info::kPlatform},
                                                       {"karmadaAgent", kKarmadaVersion}}));
  } else {
    fmt::print("worksync {} (commit {}, {}), a replacement for karmada-agent {}\n", version(), short_commit(),
               build_info::kPlatform, kKarmadaVersion);
  }
  return 0;
}

}  // namespace

std::string_view version() { return build_info::kVersion; }

void export_build_info() {
  base::metrics::gauge("karmada_build_info", "Always 1, labelled with what this agent was built from.",
                       {{"git_version", std::string(version())},
                        {"git_commit", std::string(build_info::kCommit)},
                        {"git_short_commit", short_commit()},
                        {"git_tree_state", std::string(build_info::kTreeState)},
                        {"build_date", std::string(build_info::kDate)},
                        {"go_version", ""},
                        {"compiler", std::string(build_info::kCompiler)},
                        {"platform", std::string(build_info::kPlatform)}})
      .Set(1);
}

Command version_command() {
  return {.name = "version",
          .summary = "Print the version.",
          .examples = {"worksync version", "worksync version --output json"},
          .options = {output_option({"text", "json"})},
          .run = print_version};
}

}  // namespace cli
