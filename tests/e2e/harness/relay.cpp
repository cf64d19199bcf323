#include "tests/e2e/harness/relay.hpp"

#include <poll.h>

#include <array>
#include <future>
#include <list>
#include <random>

#include <boost/asio/write.hpp>

namespace e2e {
namespace {

using boost::asio::ip::tcp;

// How soon a thread notices that the relay has changed.
constexpr int kGlanceMs = 20;

tcp::endpoint loopback(int port) { return {boost::asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)}; }

std::size_t pass_on(tcp::socket& from, tcp::socket& to) {
  std::array<char, 4096> bytes;
  return boost::asio::write(to, boost::asio::buffer(bytes, from.read_some(boost::asio::buffer(bytes))));
}

}  // namespace

int free_port() {
  // Below the ports that the kernel hands out, or another test's connection could take it before it is used.
  std::uniform_int_distribution<int> unassigned(10'000, 32'000);
  std::random_device dice;
  boost::asio::io_context context;
  for (;;) {
    tcp::acceptor probe(context, tcp::v4());
    boost::system::error_code taken;
    const int port = unassigned(dice);
    probe.bind(loopback(port), taken);
    if (!taken) return port;
  }
}

Relay::Relay(int target_port)
    : target_port_(target_port), acceptor_(context_, loopback(0)), listener_([this] { accept_all(); }) {}

Relay::~Relay() {
  ending_ = true;
  cut();
}

void Relay::cut() {
  state_ = State::cut;
  ++cuts_;
}

void Relay::accept_all() {
  std::list<std::future<void>> carriers;
  while (!ending_) {
    pollfd waiting{.fd = acceptor_.native_handle(), .events = POLLIN};
    if (poll(&waiting, 1, kGlanceMs) <= 0) continue;
    boost::system::error_code error;
    Socket client = acceptor_.accept(error);
    ++connections_;
    const int cuts = cuts_;
    if (error || state_ == State::cut) continue;
    carriers.remove_if(
        [](const auto& each) { return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    carriers.push_back(std::async(std::launch::async, &Relay::carry, this, std::move(client), cuts));
  }
}

// Either side's end comes as an exception, which the future swallows; both sockets then close.
void Relay::carry(Socket client, int cuts_at_start) {
  Socket server(context_);
  server.connect(loopback(target_port_));
  for (Socket* each : {&client, &server}) each->set_option(tcp::no_delay(true));
  for (std::size_t brought = 0; cuts_ == cuts_at_start;) {
    std::array<pollfd, 2> ends{{{.fd = client.native_handle(), .events = POLLIN},  //
                                {.fd = server.native_handle(), .events = POLLIN}}};
    poll(ends.data(), ends.size(), kGlanceMs);
    if (state_ != State::open) {
      std::this_thread::sleep_for(std::chrono::milliseconds(kGlanceMs));
      continue;
    }
    if (ends[0].revents != 0) bytes_ += pass_on(client, server);
    const std::size_t more = ends[1].revents != 0 ? pass_on(server, client) : 0;
    bytes_ += more;
    brought += more;
    if (most_for_a_connection_ != 0 && brought > most_for_a_connection_) return;
    if (until_cut_ > 0 && until_cut_.fetch_sub(static_cast<std::ptrdiff_t>(more)) <= static_cast<std::ptrdiff_t>(more))
      return;
  }
}

}  // namespace e2e
