#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include <boost/asio/ip/tcp.hpp>

namespace e2e {

// A loopback port that nothing listens on now.
int free_port();

// A TCP link to a loopback port, which a test can break. It runs on threads of its own.
class Relay {
 public:
  explicit Relay(int target_port);
  ~Relay();
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  [[nodiscard]] int port() const { return acceptor_.local_endpoint().port(); }
  // How many it has been asked for.
  [[nodiscard]] int connections() const { return connections_; }
  // In both directions.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  // Each connection breaks, in the middle of whatever it carries, once it has brought this much. 0: never.
  void limit_connections(std::size_t bytes) { most_for_a_connection_ = bytes; }
  // The same, for the one connection that next brings so much more.
  void cut_after(std::size_t bytes) { until_cut_ = static_cast<std::ptrdiff_t>(bytes); }
  // Closes every connection, and each new one as it comes.
  void cut();
  // For the connections that are made from now on.
  void lead_to(int target_port) { target_port_ = target_port; }
  // Connections stay open and carry nothing.
  void freeze() { state_ = State::frozen; }
  // What a freeze held back goes through.
  void mend() { state_ = State::open; }

 private:
  using Socket = boost::asio::ip::tcp::socket;
  enum class State : std::uint8_t { open, frozen, cut };

  void accept_all();
  void carry(Socket client, int cuts_at_start);

  std::atomic<int> target_port_;
  boost::asio::io_context context_;
  boost::asio::ip::tcp::acceptor acceptor_;
  std::atomic<State> state_ = State::open;
  std::atomic<int> connections_ = 0;
  std::atomic<int> cuts_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<std::size_t> most_for_a_connection_ = 0;
  std::atomic<std::ptrdiff_t> until_cut_ = 0;
  std::atomic<bool> ending_ = false;
  std::jthread listener_;
};

}  // namespace e2e
