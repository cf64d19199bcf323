#include "base/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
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

pid_t start_process(std::vector<std::string> command, std::vector<std::string> variables, int input, int output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (input >= 0) posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  if (input < 0) posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  pid_t id = 0;
  const int error = posix_spawnp(&id, command.front().c_str(), &files, &attributes, pointers_to(command).data(),
                                 pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(output);
  if (error != 0) fail("cannot start it: {}", std::strerror(error));
  return id;
}

}  // namespace

std::string output_of(const std::string& program, std::vector<std::string> arguments,
                      const std::map<std::string, std::string>& variables, Duration time_limit,
                      std::string_view input) {
  constexpr std::size_t kMostOutput = std::size_t{1} << 20;
  const auto deadline = Clock::now() + time_limit;
  arguments.insert(arguments.begin(), program);
  // A file in memory, since a pipe would block us on a program that does not read.
  int input_file = input.empty() ? -1 : memfd_create("input", MFD_CLOEXEC);
  const std::unique_ptr<int, void (*)(int*)> input_owner(input_file < 0 ? nullptr : &input_file,
                                                         [](int* file) { close(*file); });
  if (!input.empty() && pwrite(input_file, input.data(), input.size(), 0) != std::ssize(input))
    fail("cannot give it its input: {}", std::strerror(errno));
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot start it: {}", std::strerror(errno));
  const std::unique_ptr<int, void (*)(int*)> reading_end(ends.data(), [](int* end) { close(*end); });
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  const pid_t child = start_process(std::move(arguments), environment_with(variables), input_file, ends[1]);
  std::string output;
  int status = 0;
  // The pipe's end is no sign that the program has ended: a helper that it left running may hold the pipe open.
  for (bool ended = false;;) {
    ended = ended || waitpid(child, &status, WNOHANG) == child;
    std::array<char, 16384> block{};
    const auto size = read(ends[0], block.data(), block.size());
    if (size <= 0 && ended) break;
    if (size > 0) output.append(block.data(), static_cast<std::size_t>(size));
    pollfd readable{.fd = size == 0 ? -1 : ends[0], .events = POLLIN};
    if (size <= 0) poll(&readable, 1, 10);
    if (output.size() <= kMostOutput && Clock::now() <= deadline) continue;
    // Kills the whole process group, so that nothing the program started lives on.
    if (!ended && kill(-child, SIGKILL) == 0) waitpid(child, nullptr, 0);
    if (output.size() > kMostOutput) fail("it printed more than the limit of 1 MiB");
    fail("it took longer than the limit of {} s", static_cast<double>(time_limit.count()) / 1000);
  }
  if (WIFSIGNALED(status)) fail("it was ended by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) fail("it exited with status {}; run it by hand to see why", WEXITSTATUS(status));
  return output;
}

}  // namespace base
