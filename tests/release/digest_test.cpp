#include <gmock/gmock.h>

#include "base/error.hpp"
#include "release/state.hpp"
#include "tests/support/yaml.hpp"

namespace release {
namespace {

using support::yaml;

TEST(Digest, IsSha256InLowerCaseHex) {
  const std::string abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  EXPECT_EQ(Digest::of("abc").hex(), abc);
  EXPECT_EQ(Digest::parse(abc), Digest::of("abc"));
  for (const std::string& wrong : {std::string(), abc + "00", "g" + abc.substr(1)})
    EXPECT_THROW(Digest::parse(wrong), base::Error);
}

// Digests are stored and signed, so this text must never change.
TEST(Revision, IsCanonicalAndCoversOnlyWhatASiteActsOn) {
  EXPECT_EQ(revision_of(yaml(R"(
      metadata: {name: web, uid: u, generation: 7, labels: {work.karmada.io/permanent-id: i, team: x}}
      spec: {suspendDispatching: true, workload: {manifests: [{kind: K, data: {é: 1.5, b: [2, null], B: "<"}}]}})")),
            R"({"id":"i","name":"web","preserve":false,)"
            R"("workload":{"manifests":[{"data":{"B":"<","b":[2,null],"é":1.5},"kind":"K"}]}})");
}

}  // namespace
}  // namespace release
