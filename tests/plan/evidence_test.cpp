#include "plan/evidence.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "status/readiness.hpp"
#include "tests/support/yaml.hpp"

namespace plan {
namespace {

using support::yaml;

TEST(Evidence, SaysWhatIsWrongWithAPod) {
  const struct {
    const char* pod;
    Trouble trouble;
    const char* text;
  } cases[] = {
      {"status: {containerStatuses: [{name: ok, ready: true}, {name: main, restartCount: 3, state: {waiting: {reason: "
       "CrashLoopBackOff, message: back-off 40s}}, lastState: {terminated: {exitCode: 3, reason: Error, message: "
       "oops}}}]}",
       Trouble::crash_loop, "container main: CrashLoopBackOff, exit code 3 (Error), 3 restarts: oops"},
      {"status: {containerStatuses: [{name: main, restartCount: 1, state: {running: {}}, lastState: {terminated: "
       "{exitCode: 137, reason: OOMKilled}}}]}",
       Trouble::crashed, "container main: running, but not ready, exit code 137 (OOMKilled), 1 restart"},
      {"status: {containerStatuses: [{name: main, state: {waiting: {reason: ErrImagePull, message: no such tag}}}]}",
       Trouble::no_image, "container main: ErrImagePull: no such tag"},
      {"status: {containerStatuses: [{name: main, state: {waiting: {reason: CreateContainerConfigError, message: no "
       "key}}}]}",
       Trouble::cannot_start, "container main: CreateContainerConfigError: no key"},
      {"status: {initContainerStatuses: [{name: one, state: {terminated: {exitCode: 0}}}, {name: two, state: "
       "{terminated: "
       "{exitCode: 1}}}], containerStatuses: [{name: main, state: {waiting: {reason: PodInitializing}}}]}",
       Trouble::crashed, "container two: exit code 1"},
      {"status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: Insufficient "
       "cpu}]}",
       Trouble::unscheduled, "not scheduled (Unschedulable): Insufficient cpu"},
      {"status: {phase: Failed, reason: Evicted, message: low on disk}", Trouble::evicted,
       "failed (Evicted): low on disk"},
      {"status: {containerStatuses: [{name: main, state: {running: {}}}]}", Trouble::starting,
       "container main: running, but not ready"},
      {"spec: {containers: [{name: main, terminationMessagePolicy: FallbackToLogsOnError}]}, "
       "status: {containerStatuses: [{name: main, state: {terminated: {exitCode: 1, message: a line of its log}}}]}",
       Trouble::crashed, "container main: exit code 1"},
      {"status: {conditions: [{type: Ready, status: 'True'}]}", Trouble::none, ""},
      {"status: {phase: Succeeded}", Trouble::none, ""},
  };
  for (const auto& each : cases) {
    const Diagnosis found = diagnose(yaml(fmt::format("{{{}}}", each.pod)));
    EXPECT_EQ(found.trouble, each.trouble) << each.pod;
    EXPECT_EQ(evidence_text("a", found, {}), std::string("Pod a: ") + each.text);
  }
}

TEST(Evidence, ARestartIsNoNews) {
  EXPECT_TRUE(is_news(Trouble::crashed, Trouble::crash_loop));
  EXPECT_FALSE(is_news(Trouble::crash_loop, Trouble::crashed));
  EXPECT_FALSE(is_news(Trouble::crash_loop, Trouble::crash_loop));
  EXPECT_TRUE(is_news(Trouble::crash_loop, Trouble::no_image));
}

TEST(Evidence, NamesTheSecretsThatThePodIsGiven) {
  EXPECT_THAT(diagnose(yaml(R"({status: {phase: Failed, reason: Evicted, message: full}, spec: {
      containers: [{name: main, env: [{name: A, valueFrom: {secretKeyRef: {name: a}}}], envFrom: [{secretRef: {name: b}}]}],
      volumes: [{name: v, secret: {secretName: c}}, {name: w, projected: {sources: [{secret: {name: d}}]}}]}})"))
                  .secrets,
              testing::ElementsAre("a", "b", "c", "d"));
}

TEST(Evidence, HoldsNoValueOfASecretInAnyForm) {
  SecretValues secrets;
  secrets.add(yaml(fmt::format("{{kind: Secret, data: {{a: '{}'}}}}", base::to_base64("p@ss word"))));
  secrets.add(yaml(R"({kind: Secret, stringData: {url: "postgres://till:hunter2@db", file: "a\nsecond line\n"}})"));
  secrets.add(yaml("{kind: ConfigMap, data: {a: harmless}}"));
  EXPECT_EQ(secrets.removed_from(
                fmt::format("p@ss word|{}|p%40ss%20word|hunter2|second line|harmless", base::to_base64("p@ss word"))),
            "***|***|***|***|***|harmless");
  for (std::size_t filler = status::kMostEvidence - 30; filler < status::kMostEvidence; ++filler) {
    const Diagnosis found{Trouble::crashed, "x", std::string(filler, '-') + "p@ss word" + std::string(30, '-')};
    EXPECT_THAT(evidence_text("a", found, secrets), testing::Not(testing::HasSubstr("p@")));
  }
}

TEST(Evidence, IsOneShortPrintableLine) {
  EXPECT_EQ(evidence_text("a", {Trouble::crashed, "x", "one\n\x1b[2Jtwo\n"}, {}), "Pod a: x: one\\n\\x1b[2Jtwo");
  EXPECT_EQ(evidence_text("a", {Trouble::crashed, "x", std::string(4096, '\x01')}, {}).size(), status::kMostEvidence);
}

}  // namespace
}  // namespace plan
