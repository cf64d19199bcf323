#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/command_line.hpp"
#include "config/config_error.hpp"

namespace {

int complain(const std::exception& error, int status) {
  for (const auto& line : base::split(error.what(), '\n')) fmt::print(stderr, "worksync: {}\n", base::printable(line));
  return status;
}

// A core dump would hold credentials, Secrets and the store's key.
void forbid_core_dumps() {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  // The kernel ignores that limit when it pipes dumps to a collector, such as apport.
  prctl(PR_SET_DUMPABLE, 0);
}

}  // namespace

int main(int count, char** words) {
  forbid_core_dumps();
  std::signal(SIGPIPE, SIG_IGN);
  // A write past a limit on the size of files then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const cli::Invocation call = cli::parse_command_line(cli::all_commands(), {words + 1, words + count});
    if (call.run == nullptr) {
      fmt::print("{}", call.help);
      return 0;
    }
    base::log::configure(call.arguments.settings.log.format, call.arguments.settings.log.verbosity);
    for (const auto& warning : call.arguments.warnings)
      base::log::warn("check the configuration", {{"cause", warning}});
    const int status = call.run(call.arguments);
    if (std::fflush(stdout) != 0) base::fail("cannot write to standard output");
    return status;
  } catch (const config::ConfigError& error) {
    return complain(error, 2);
  } catch (const std::exception& error) {
    return complain(error, 1);
  }
}
