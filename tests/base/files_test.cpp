#include "base/files.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/variable.hpp"

namespace base {
namespace {

TEST(Files, ACredentialStandsInOnlyForAFileThatCannotBeOpened) {
  support::Scratch scratch;
  const support::Variable credentials("CREDENTIALS_DIRECTORY", scratch.path() / "credentials");
  const auto file = scratch.path() / "hub.kubeconfig";
  scratch.write("credentials/" + credential_name(file), "the copy");
  EXPECT_EQ(read_file(file), "the copy");
  EXPECT_THROW(read_file(scratch.path() / "other/hub.kubeconfig"), Error);
  scratch.write("hub.kubeconfig", "the file");
  EXPECT_EQ(read_file(file), "the file");
}

TEST(Files, TheUnitsPlaceholderMeansThatTheFileIsAbsent) {
  support::Scratch scratch;
  const support::Variable credentials("CREDENTIALS_DIRECTORY", scratch.path());
  const auto file = scratch.path() / "k3s.yaml";
  scratch.write(credential_name(file), "-");
  EXPECT_THAT([&] { read_file(file); }, testing::ThrowsMessage<Error>(testing::HasSubstr("No such file")));
}

TEST(Files, ACredentialIsNamedAfterTheWholePath) {
  EXPECT_EQ(credential_name("/etc/worksync/../rancher/k3s/k3s.yaml"), "etc_rancher_k3s_k3s.yaml");
}

}  // namespace
}  // namespace base
