#include "cli/command_line.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "config/config_error.hpp"

namespace cli {
namespace {

class CommandLine : public testing::Test {
 protected:
  static int as_agent(const Arguments& /*arguments*/) { return 0; }
  static int as_other(const Arguments& /*arguments*/) { return 1; }

  static Invocation parse(std::string_view line) {
    const std::vector<Command> commands{
        {.examples = {"worksync --config site.yaml"}, .takes_settings = true, .run = as_agent},
        {.name = "look",
         .summary = "Look around.",
         .positionals = {.placeholder = "WORK"},
         .takes_settings = true,
         .run = as_other},
        {.name = "draw",
         .options = {output_option({"yaml", "json"}),
                     {"explain"},
                     {.name = "cluster", .placeholder = "NAME", .required = true}},
         .positionals = {.placeholder = "PATH", .required = true, .many = true},
         .run = as_other}};
    return parse_command_line(commands, base::split(line, ' '));
  }
};

TEST_F(CommandLine, TakesGosSpellings) {
  const Invocation call = parse(
      "--cluster_name shop --cluster-zones= --cluster-region=a=b -v=4 --leader-elect=false "
      "--success-events --controllers -execution,* --logtostderr --log_dir /tmp --kube-api-qps -1");
  const config::Settings& settings = call.arguments.settings;
  EXPECT_EQ(call.run, as_agent);
  EXPECT_EQ(settings.cluster.name, "shop");
  EXPECT_THAT(settings.cluster.zones, testing::IsEmpty());
  EXPECT_EQ(settings.cluster.region, "a=b");
  EXPECT_EQ(settings.log.verbosity, 4);
  EXPECT_FALSE(settings.leader_election.enabled);
  EXPECT_TRUE(settings.status.success_events);
  EXPECT_FALSE(settings.controllers.execution);
  EXPECT_EQ(settings.hub.qps, 0);
  for (const char* verbosity : {"-v 6", "-v6", "--v=6", "--v 6"}) {
    EXPECT_EQ(parse(fmt::format("--cluster-name=a {}", verbosity)).arguments.settings.log.verbosity, 6) << verbosity;
  }
}

TEST_F(CommandLine, ACommandMayFollowTheAgentsFlagsButIsNeverAFlagsValue) {
  const Invocation call = parse("--cluster-name draw --leader-elect look web");
  EXPECT_EQ(call.run, as_other);
  EXPECT_EQ(call.arguments.settings.cluster.name, "draw");
  EXPECT_THAT(call.arguments.positionals, testing::ElementsAre("web"));
}

TEST_F(CommandLine, PositionalsMayBeADashOrComeAnywhere) {
  const Arguments arguments = parse("draw - --cluster a b.yaml --explain --cluster b [a,b] -- --odd").arguments;
  EXPECT_THAT(arguments.positionals, testing::ElementsAre("-", "b.yaml", "[a,b]", "--odd"));
  EXPECT_THAT(arguments.values("cluster"), testing::ElementsAre("a", "b"));
  EXPECT_TRUE(arguments.has("explain"));
  EXPECT_EQ(arguments.value("output"), "yaml");
  EXPECT_FALSE(parse("draw x --cluster=a --explain=false").arguments.has("explain"));
  EXPECT_EQ(parse("draw x --cluster=a -ojson").arguments.value("output"), "json");
}

TEST_F(CommandLine, MisuseIsNamed) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"--cluster-nmae=a", "the nearest is --cluster-name"},
      {"-cluster-name a", "the nearest is --cluster-name"},
      {"--cluster-name", "needs a value"},
      {"--cluster-name=a --leader-elect false", "--leader-elect=false"},
      {"lock", "the nearest is \"look\""},
      {"look a b --cluster-name=a", "unexpected argument \"b\""},
      {"draw x", "--cluster is required"},
      {"draw --cluster a", "PATH is required"},
      {"draw x --cluster a -o xml", "yaml, json"},
      {"draw x --cluster a --explain=maybe", "--explain"},
      {"draw x --cluster a --kubeconfig b", "--kubeconfig is not a flag"},
  };
  for (const auto& [line, told] : cases) {
    EXPECT_THAT([&] { parse(line); }, testing::ThrowsMessage<config::ConfigError>(testing::HasSubstr(told))) << line;
  }
}

TEST_F(CommandLine, HelpNeedsNoConfigurationAndShowsKeysCommandsAndExamples) {
  using testing::HasSubstr;
  const Invocation call = parse("--help");
  EXPECT_EQ(call.run, nullptr);
  EXPECT_THAT(call.help, testing::AllOf(HasSubstr("[status.leaseDuration]"), HasSubstr("Look around."),
                                        HasSubstr("--config site.yaml")));
  EXPECT_EQ(parse("help draw").help, parse("draw -h").help);
}

TEST_F(CommandLine, HelpOpensWithTheCommandsAndTheEverydayFlags) {
  const std::string help = parse("--help").help;
  EXPECT_LT(help.find("Look around."), help.find("--config"));
  EXPECT_LT(help.find("[stateDirectory]"), help.find("[cluster.context]"));
  EXPECT_NE(help.find("[cluster.context]"), std::string::npos);
}

}  // namespace
}  // namespace cli
