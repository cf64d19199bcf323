#include "tests/e2e/harness/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "tests/e2e/harness/waiting.hpp"

namespace e2e {

Process::Process(Command command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  const auto output = streams_.write("output", "");
  const auto log = streams_.write("log", "");

  id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(open(output.c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
  dup2(open(log.c_str(), O_WRONLY | O_APPEND), STDERR_FILENO);
  // A socket left open here would keep alive a connection that a relay has cut.
  closefrom(STDERR_FILENO + 1);
  execvp(arguments[0], arguments.data());
  perror(arguments[0]);
  _exit(127);
}

Process::~Process() {
  signal(SIGKILL);
  if (!status_) waitpid(id_, nullptr, 0);
}

bool Process::running() {
  int raw = 0;
  if (!status_ && waitpid(id_, &raw, WNOHANG) == id_) status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  return !status_;
}

void Process::signal(int number) {
  if (running()) ::kill(id_, number);
}

int Process::wait() {
  eventually("the process has ended", [&] { return !running(); }, 90s);
  return *status_;
}

int Process::stop() {
  signal(SIGTERM);
  return wait();
}

int Process::kill() {
  signal(SIGKILL);
  return wait();
}

std::string Process::output() const { return base::read_file(streams_.path() / "output"); }

std::string Process::log() const { return base::read_file(streams_.path() / "log"); }

double Process::resident_mib() const {
  double pages = 0;
  double resident_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", id_)) >> pages >> resident_pages;
  return resident_pages * getpagesize() / (1 << 20);
}

Finished run_to_end(Command command) {
  Process process(std::move(command));
  return {.status = process.wait(), .output = process.output(), .log = process.log()};
}

std::string output_of(const Command& command) {
  Finished finished = run_to_end(command);
  if (finished.status != 0) base::fail("{} ended with {}: {}", fmt::join(command, " "), finished.status, finished.log);
  return std::move(finished.output);
}

}  // namespace e2e
