#include "kube/kubeconfig.hpp"

#include "tests/fuzz/fuzz.hpp"

void fuzz::try_input(std::string_view input) {
  kube::Kubeconfig config;
  config.add(input, "folder/kubeconfig");
  const kube::Access access = config.select("");
  require(!access.cluster.server.empty(), "a context that is accepted has a server");
  config.add(input, "other/kubeconfig");
  require(config.select("").user.key == access.user.key, "the first file to name a user wins");
}
