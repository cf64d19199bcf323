#include "base/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/error.hpp"

namespace base {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> lines;
  for (char** each = environ; *each != nullptr; ++each) {
    if (!variables.contains(std::string(*each, std::strcspn(*each, "=")))) lines.emplace_back(*each);
  }
  for (const auto& [name, value] : variables) lines.push_back(fmt::format("{}={}", name, value));
  return lines;
}

// A running program. Unless it has ended by itself, it is killed with all that it started.
class ChildProcess {
 public:
  ChildProcess(std::vector<std::string> command, std::vector<std::string> variables) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) fail("cannot start it: {}", std::strerror(errno));
    output_ = ends[0];
    fcntl(ends[1], F_SETFL, 0);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

    const int error = posix_spawnp(&id_, command.front().c_str(), &files, &attributes, pointers_to(command).data(),
                                   pointers_to(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (error != 0) {
      close(output_);
      fail("cannot start it: {}", std::strerror(error));
    }
  }

  ~ChildProcess() {
    close(output_);
    if (ended_) return;
    kill(-id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  // Waits a moment and adds what has been printed. True once the program has ended and nothing is left to read.
  // The pipe's end is no sign of that: a helper that the program left running may hold it open.
  bool collect(std::string& output) {
    ended_ = ended_ || waitpid(id_, &status_, WNOHANG) == id_;
    std::array<char, 16384> block{};
    const auto size = read(output_, block.data(), block.size());
    if (size > 0) {
      output.append(block.data(), static_cast<std::size_t>(size));
      return false;
    }
    pollfd readable{.fd = size == 0 ? -1 : output_, .events = POLLIN};
    if (!ended_) poll(&readable, 1, 10);
    return ended_;
  }

  [[nodiscard]] int status() const { return status_; }

 private:
  pid_t id_ = 0;
  int output_ = -1;
  int status_ = 0;
  bool ended_ = false;
};

}  // namespace

std::string output_of(const std::string& program, std::vector<std::string> arguments,
                      const std::map<std::string, std::string>& variables, Duration time_limit) {
  constexpr std::size_t kMostOutput = std::size_t{1} << 20;
  const auto deadline = Clock::now() + time_limit;
  arguments.insert(arguments.begin(), program);
  ChildProcess child(std::move(arguments), environment_with(variables));
  std::string output;
  while (!child.collect(output)) {
    if (output.size() > kMostOutput) fail("it printed more than the limit of 1 MiB");
    if (Clock::now() > deadline)
      fail("it took longer than the limit of {} s", static_cast<double>(time_limit.count()) / 1000);
  }
  const int status = child.status();
  if (WIFSIGNALED(status)) fail("it was ended by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) fail("it exited with status {}; run it by hand to see why", WEXITSTATUS(status));
  return output;
}

}  // namespace base
