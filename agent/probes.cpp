#include "agent/probes.hpp"

#include <httplib.h>

#include <ctime>
#include <fstream>
#include <thread>

#include "agent/systemd.hpp"
#include "base/error.hpp"
#include "base/metrics.hpp"

namespace agent {
namespace {

constexpr base::Duration kBeatPeriod = std::chrono::seconds(15);
constexpr base::Duration kLongestStall = std::chrono::seconds(45);

void answer_probe(httplib::Response& response, bool good, const char* otherwise) {
  response.status = good ? 200 : 503;
  response.set_content(good ? "ok\n" : otherwise, "text/plain");
}

// The ones that Go's client library gives every program, and dashboards expect.
std::string process_metrics() {
  static const auto started = std::chrono::floor<std::chrono::seconds>(base::wall_now()).time_since_epoch().count();
  long pages = 0;
  long resident = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident;
  const auto series = [](std::string_view name, std::string_view type, std::string_view help, auto value) {
    return fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n{0} {3}\n", name, help, type, value);
  };
  return series("process_cpu_seconds_total", "counter", "User and system CPU time.",
                static_cast<double>(std::clock()) / CLOCKS_PER_SEC) +
         series("process_resident_memory_bytes", "gauge", "Resident memory.", resident * getpagesize()) +
         series("process_virtual_memory_bytes", "gauge", "Virtual memory.", pages * getpagesize()) +
         series("process_start_time_seconds", "gauge", "When the process started, since the epoch.", started);
}

}  // namespace

struct Probes::Listener {
  httplib::Server server;
  std::thread thread;

  ~Listener() {
    if (!thread.joinable()) return;
    // A stop before the server runs would be lost.
    while (!server.is_running()) std::this_thread::yield();
    server.stop();
    thread.join();
  }
};

Probes::Probes(const config::Settings::Listen& listen) {
  // Fixes the start time.
  process_metrics();
  const bool shared = listen.health.host == listen.metrics.host && listen.health.port == listen.metrics.port;
  serve(listen.health, true, shared);
  if (!shared) serve(listen.metrics, false, true);
}

Probes::~Probes() = default;

void Probes::serve(const config::Settings::Address& address, bool health, bool metrics) {
  if (address.port == 0) return;
  auto listener = std::make_unique<Listener>();
  httplib::Server& server = listener->server;
  // An idle client holds a worker until its time is up.
  server.new_task_queue = [] { return new httplib::ThreadPool(4); };
  server.set_keep_alive_timeout(1).set_read_timeout(2).set_payload_max_length(1024);
  // The default, SO_REUSEPORT, would let a second agent share the port unnoticed.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    const int no = 0;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
  });
  if (health) {
    server.Get("/healthz", [this](const httplib::Request&, httplib::Response& response) {
      answer_probe(response, base::Clock::now() - beat_at_.load() < kLongestStall, "the agent's loop is stuck\n");
    });
    server.Get("/readyz", [this](const httplib::Request&, httplib::Response& response) {
      answer_probe(response, ready_, "waiting for the member or for Works\n");
    });
  }
  if (metrics) {
    server.Get("/metrics", [](const httplib::Request&, httplib::Response& response) {
      response.set_content(base::metrics::exposition() + process_metrics(), "text/plain; version=0.0.4");
    });
  }
  const bool bound = address.host.empty()
                         ? server.bind_to_port("::", address.port) || server.bind_to_port("0.0.0.0", address.port)
                         : server.bind_to_port(address.host, address.port);
  if (!bound)
    base::fail("cannot listen on {}:{}: is the port in use, or the address not this host's?", address.host,
               address.port);
  listener->thread = std::thread([&server] { server.listen_after_bind(); });
  listeners_.push_back(std::move(listener));
}

base::Task<> Probes::beat() {
  const auto watchdog = systemd::watchdog_period();
  for (;;) {
    beat_at_ = base::Clock::now();
    if (watchdog) systemd::notify("WATCHDOG=1");
    co_await base::sleep(std::min(kBeatPeriod, watchdog.value_or(kBeatPeriod)));
  }
}

}  // namespace agent
