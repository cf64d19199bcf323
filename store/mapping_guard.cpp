#include "store/mapping_guard.hpp"

#include <sqlite3.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <mutex>

namespace store {
namespace {

struct Mapping {
  std::atomic<std::uintptr_t> begin;
  std::atomic<std::uintptr_t> end;
};

// The latest ones. Each indexes 16 MiB of log.
std::array<Mapping, 256> mappings;
std::atomic<std::size_t> mappings_made;
std::atomic<unsigned> faults;
std::uintptr_t page_size = 0;

void* map_and_note(void* hint, std::size_t size, int protection, int flags, int descriptor, off_t offset) {
  void* begin = mmap(hint, size, protection, flags, descriptor, offset);
  if (begin == MAP_FAILED) return begin;
  Mapping& noted = mappings.at(mappings_made++ % mappings.size());
  noted.begin = reinterpret_cast<std::uintptr_t>(begin);
  noted.end = noted.begin + size;
  return begin;
}

void on_bus_error(int number, siginfo_t* details, void*) {
  const auto address = reinterpret_cast<std::uintptr_t>(details->si_addr);
  for (const Mapping& each : mappings) {
    if (address < each.begin || address >= each.end) continue;
    void* page = static_cast<char*>(details->si_addr) - (address % page_size);
    if (mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != page) break;
    ++faults;
    return;
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void guard_mappings() {
  static std::once_flag once;
  std::call_once(once, [] {
    page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    sqlite3_vfs* files = sqlite3_vfs_find(nullptr);
    files->xSetSystemCall(files, "mmap", reinterpret_cast<sqlite3_syscall_ptr>(map_and_note));
    struct sigaction action{};
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, nullptr);
  });
}

unsigned mapping_faults() { return faults; }

}  // namespace store
