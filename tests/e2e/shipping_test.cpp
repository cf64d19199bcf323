#include <regex>

#include <boost/algorithm/string/replace.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "tests/e2e/harness/site.hpp"

namespace e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Chart : public Site {
 protected:
  void SetUp() override {
    if (run_to_end({"sh", "-c", "command -v helm"}).status != 0) GTEST_SKIP() << "helm is not installed";
  }

  [[nodiscard]] Finished helm(const Command& arguments) const {
    Command command{"env", "HOME=" + scratch.path().string(), "helm"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    command.emplace_back(WORKSYNC_SOURCE_DIR "/deploy/chart");
    return run_to_end(command);
  }

  // By kind, without what only restarts the pods after a change of the configuration.
  static base::Object comparable(const std::string& yaml) {
    const std::string unhashed =
        std::regex_replace(yaml, std::regex("name: worksync-[a-z0-9]{10}\n"), "name: worksync\n");
    base::Object objects;
    for (auto& document : base::parse_yaml(unhashed, "rendered")) {
      Json& object = document.value;
      base::erase(object, {"spec", "template", "metadata", "annotations", "checksum/config"});
      if (Json* file = base::find(object, {"data", "worksync.yaml"}))
        *file = base::parse_yaml(base::text(*file), "file").at(0).value;
      objects[kube::kind_of(object)] = object;
    }
    objects.erase("Namespace");
    return objects;
  }
};

TEST_F(Chart, InstallsWhatTheKustomizeFilesDo) {
  const Finished chart = helm({"template", "worksync", "--namespace=worksync",
                               "--set=config.cluster.name=member1,image.repository=registry.example.com/worksync"});
  const base::Object kustomized = comparable(member().kubectl({"kustomize", WORKSYNC_SOURCE_DIR "/deploy"}));
  EXPECT_EQ(kustomized.size(), 5);
  EXPECT_EQ(base::to_yaml(comparable(chart.output)), base::to_yaml(kustomized)) << chart.log;
}

TEST_F(Chart, IsAcceptedByLintAServerAndTheAgent) {
  const std::string values =
      "--set=config.cluster.name=shop,config.deletionGuard.limit=5,encryptStore=true,imagePullSecrets[0].name=pull";
  EXPECT_EQ(helm({"lint", "--strict", values}).status, 0);
  const std::string rendered = helm({"template", "edge", "--namespace=" + ns, values}).output;
  EXPECT_THAT(member().kubectl({"apply", "--dry-run=server", "--filename", scratch.write("chart.yaml", rendered)}),
              HasSubstr("daemonset.apps/edge created"));

  const Json file = base::at(comparable(rendered), {"ConfigMap", "data", "worksync.yaml"});
  EXPECT_EQ(base::text(file, {"certRotation", "secretNamespace"}), ns);
  const Finished check = run_to_end({worksync_binary(), "check", "--kubeconfig", agent_kubeconfig(member_link.port()),
                                     "--config", scratch.write("chart-config.yaml", base::to_yaml(file))});
  EXPECT_THAT(check.output, HasSubstr("/etc/worksync-hub/karmada-kubeconfig")) << check.log;
}

TEST_F(Chart, PutsTrustedKeysBesideTheConfigurationAndTakesNoOtherText) {
  const auto render = [&](std::string_view keys) {
    return helm({"template", "edge", "--set=config.cluster.name=shop",
                 "--set-file=trustedKeys=" + scratch.write("keys.pem", keys).string()});
  };
  const std::string key = "-----BEGIN PUBLIC KEY-----\r\nAAAA\r\n-----END PUBLIC KEY-----\r\n";
  const Json data = base::at(comparable(render(key).output), {"ConfigMap", "data"});
  EXPECT_EQ(base::text(data, {"trusted-keys.pem"}), key);
  EXPECT_EQ(base::to_json(base::at(data, {"worksync.yaml", "trustedKeys"})), R"(["trusted-keys.pem"])");
  for (const std::string& wrong : {std::string(), key + "-----BEGIN PRIVATE KEY-----"})
    EXPECT_NE(render(wrong).status, 0);
}

TEST_F(Chart, RefusesAMissingNameAndAMistypedValue) {
  EXPECT_THAT(helm({"template", "worksync"}).log, HasSubstr("set config.cluster.name"));
  EXPECT_THAT(helm({"template", "worksync", "--set=config.cluster.name=a,encryptstore=true"}).log,
              HasSubstr("encryptstore"));
}

using Dashboard = Site;

TEST_F(Dashboard, EveryQueryFindsSeriesInWhatTheAgentServes) {
  const Agent& agent = start_agent();
  deliver("settings", {config_map("settings")});
  eventually("the pass is counted",
             [&] { return agent.metrics().find("work_sync_workload_duration_seconds_bucket") != std::string::npos; });
  base::Array series;
  const std::regex sample(R"((\w+)\{?(.*?)\}? (\S+))");
  for (const std::string& line : base::split(agent.metrics(), '\n')) {
    std::smatch parts;
    if (!std::regex_match(line, parts, sample)) continue;
    series.emplace_back(
        base::Object{{"series", fmt::format(R"({}{{job="worksync",cluster="shop",{}}})", parts.str(1), parts.str(2))},
                     {"values", parts.str(3) + "+0x10"}});
  }
  base::Array queries;
  const Json dashboard = base::parse_json(base::read_file(WORKSYNC_SOURCE_DIR "/deploy/monitoring/dashboard.json"));
  for (const Json& panel : base::items(dashboard, {"panels"})) {
    for (const Json& target : base::items(panel, {"targets"})) {
      std::string query = fmt::format("count({}) > bool 0", base::text(target, {"expr"}));
      boost::replace_all(query, "$cluster", ".*");
      boost::replace_all(query, "$__rate_interval", "5m");
      queries.emplace_back(base::Object{
          {"expr", query}, {"eval_time", "10m"}, {"exp_samples", base::Array(1, base::Object{{"value", 1}})}});
    }
  }
  ASSERT_GT(queries.size(), 10);
  const base::Object test{{"interval", "1m"}, {"input_series", series}, {"promql_expr_test", queries}};
  const Finished promtool =
      run_to_end({"promtool", "test", "rules",
                  scratch.write("test.yaml", base::to_yaml(base::Object{{"tests", base::Array(1, test)}}))});
  EXPECT_EQ(promtool.status, 0) << promtool.output << promtool.log;
}

// Each shell runs its script, with the program as $1, and prints what it offers for the line in $2.
constexpr const char* kAskBash = R"sh(
  source <("$1" completion bash)
  read -ra COMP_WORDS <<<"${2//=/ = }"
  COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
  _worksync
  printf '%s\n' "${COMPREPLY[@]}")sh";
constexpr const char* kAskFish = R"sh(
  $argv[1] completion fish | source
  complete --do-complete $argv[2] | string replace --regex '(.*=)?([^\t]*).*' '$2')sh";
// zsh completes only at a terminal, so this types the line and a tab, and has it print the last word.
constexpr const char* kAskZsh = R"sh(
  zmodload zsh/zpty
  zpty shell zsh -f -i
  zpty -w shell "autoload compinit; compinit -D -u; source <($1 completion zsh); worksync() { print GOT \${@[-1]#*=} END }"
  zpty -w shell "$2"$'\t'
  zpty -r -m shell typed '*GOT [^$]* END*'
  print -r -- ${${typed##*GOT }%% END*})sh";

TEST(Completion, EachShellOffersCommandsFlagsAndChoices) {
  const support::Scratch home;
  for (const Command& shell : {Command{"bash", "-c", kAskBash, "bash"}, Command{"fish", "--no-config", "-c", kAskFish},
                               Command{"zsh", "-fc", kAskZsh, "zsh"}}) {
    for (const auto& [line, offer] : {std::pair("worksync ren", "render"),
                                      {"worksync --leader-elect-rene", "--leader-elect-renew-deadline"},
                                      {"worksync join --dry", "--dry-run"},
                                      {"worksync status --output j", "json"},
                                      {"worksync --field-validation=St", "Strict"},
                                      {"worksync completion z", "zsh"},
                                      {"worksync check --config /dev/nul", "/dev/null"}}) {
      Command command{"env", "HOME=" + home.path().string(), "timeout", "30"};
      command.insert(command.end(), shell.begin(), shell.end());
      command.insert(command.end(), {worksync_binary(), line});
      EXPECT_THAT(base::split(output_of(command), '\n'), ElementsAre(offer)) << shell[0] << ": " << line;
    }
  }
}

TEST(Manual, HasEachCommandAndSetting) {
  EXPECT_THAT(output_of({worksync_binary(), "manual"}),
              testing::AllOf(HasSubstr(".SH WORKSYNC JOIN"), HasSubstr("[status.leaseDuration]"),
                             HasSubstr(R"(\-\-discovery\-timeout TIME)")));
}

}  // namespace
}  // namespace e2e
