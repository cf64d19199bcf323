#include "net/socket.hpp"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <charconv>
#include <map>
#include <thread>

#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "base/error.hpp"
#include "net/tunnel.hpp"

namespace net {
namespace {

namespace asio = boost::asio;
using base::Task;
using boost::system::error_code;

using Addresses = asio::ip::tcp::resolver::results_type;

constexpr std::chrono::seconds kPatienceWithNameServer{1};
constexpr std::chrono::seconds kLongestLookup{14};

// All connections to one name share a lookup, so that a silent name server costs one thread.
struct Lookup {
  bool running = false;
  // Of the last lookup that succeeded.
  Addresses addresses;
  error_code error;
  base::Signal changed;
};

// Asio's asynchronous resolver has one thread for all names, and getaddrinfo cannot be cancelled.
Lookup& look_up(const Route::Hop& hop) {
  // Never destroyed: a thread may still be waiting for its answer at exit.
  static auto* const lookups = new std::map<std::string, Lookup>();
  Lookup& lookup = (*lookups)[hop.authority()];
  if (lookup.running) return lookup;
  std::thread([&lookup, hop] {
    error_code error;
    Addresses found = asio::ip::tcp::resolver(base::loop())
                          .resolve(hop.host, hop.port, asio::ip::resolver_base::numeric_service, error);
    asio::post(base::loop(), [&lookup, error, found = std::move(found)] {
      lookup.running = false;
      lookup.error = error;
      if (!error || error == asio::error::host_not_found) lookup.addresses = found;
      lookup.changed.notify_all();
    });
  }).detach();
  lookup.running = true;
  return lookup;
}

// At least one address. Throws Error.
Task<Addresses> resolve(Route::Hop hop) {
  error_code not_an_address;
  const auto address = asio::ip::make_address(hop.host, not_an_address);
  if (std::uint16_t port = 0; !not_an_address) {
    std::from_chars(hop.port.data(), hop.port.data() + hop.port.size(), port);
    co_return Addresses::create({address, port}, hop.host, hop.port);
  }
  Lookup& lookup = look_up(hop);
  // The name server is often beyond the very uplink that is down, so the last answer serves until it is back.
  const auto patience = lookup.addresses.empty() ? kLongestLookup : kPatienceWithNameServer;
  const bool answered = co_await lookup.changed.wait_for(patience);
  if (lookup.addresses.empty())
    base::fail("cannot look up {}: {}", hop.host, answered ? lookup.error.message() : "a name server has not answered");
  co_return lookup.addresses;
}

constexpr int kMillisecondsToReachAnAddress = 4000;
// Buffers keep their largest size, so a large body passes through them one TLS record at a time.
constexpr std::size_t kLargestWrite = 16 << 10;

auto into(error_code& error) { return asio::redirect_error(asio::use_awaitable_t<base::Executor>(), error); }

void set_tcp_option(int socket, int option, int value) {
  setsockopt(socket, IPPROTO_TCP, option, &value, sizeof value);
}

}  // namespace

Task<> Socket::open(Route route, TlsContexts tls) {
  co_await connect(route.proxy ? route.proxy->hop : route.server);
  if (route.proxy) {
    if (route.proxy->kind == Route::Proxy::Kind::https) {
      const std::string proxy = "the proxy " + route.proxy->hop.authority();
      co_await secure(TlsSession(tls.proxy, route.proxy->hop.host, proxy, false), proxy);
    }
    Tunnel tunnel(*route.proxy, route.server);
    for (send(tunnel.advance({})); !tunnel.open();) {
      const std::string_view arrived = co_await receive_while("no tunnel through the proxy");
      send(tunnel.advance(arrived));
    }
  }
  const std::string server = route.server.authority();
  if (route.tls) co_await secure(TlsSession(tls.server, route.tls_name, server, true), server);
}

Task<> Socket::connect(Route::Hop hop) {
  resolving_ = true;
  const Addresses addresses = co_await resolve(hop);
  resolving_ = false;
  error_code error = asio::error::operation_aborted;
  std::size_t untried = addresses.size();
  for (const auto& each : addresses) {
    if (closed_) break;
    tcp_.close(error);
    tcp_.open(each.endpoint().protocol(), error);
    if (error) continue;
    // An address that swallows packets, as broken IPv6 does, must leave time for the next.
    set_tcp_option(tcp_.native_handle(), TCP_USER_TIMEOUT, --untried > 0 ? kMillisecondsToReachAnAddress : 0);
    co_await tcp_.async_connect(each.endpoint(), into(error));
    if (!error) break;
  }
  if (error) base::fail("cannot connect to {}: {}", hop.authority(), error.message());
  last_heard_ = base::Clock::now();
  tcp_.non_blocking(true);
  tcp_.set_option(asio::ip::tcp::no_delay(true));
  // HTTP/1.1 has no PING. This keeps a NAT from forgetting a quiet watch, and soon tells if it has.
  tcp_.set_option(asio::socket_base::keep_alive(true));
  const int idle = static_cast<int>(std::clamp<std::int64_t>(usual_silence_ / std::chrono::seconds(1), 60, 7200));
  for (const auto& [option, value] :
       {std::pair(TCP_USER_TIMEOUT, 0), {TCP_KEEPIDLE, idle}, {TCP_KEEPINTVL, 10}, {TCP_KEEPCNT, 3}})
    set_tcp_option(tcp_.native_handle(), option, value);
}

Task<> Socket::secure(TlsSession session, std::string peer) {
  for (std::string_view arrived; !session.shake_hands(arrived);) {
    send(session.encrypt({}));
    arrived = co_await receive_while("no TLS session with " + peer);
  }
  // The handshake's last message leaves with the first request.
  layers_.push_back(std::move(session));
  layer_has_more_ = true;
}

Task<std::string_view> Socket::receive_while(std::string doing) {
  try {
    const std::string_view arrived = co_await receive();
    if (arrived.empty()) base::fail("the connection was closed");
    co_return arrived;
  } catch (const base::Error& error) {
    base::fail("{}: {}", doing, error.what());
  }
}

void Socket::send(std::string_view bytes) {
  do {
    std::string_view part = bytes.substr(0, kLargestWrite);
    bytes.remove_prefix(part.size());
    for (std::size_t i = layers_.size(); i > 0; --i) part = layers_[i - 1].encrypt(part);
    unsent_ += part;
    if (!awaiting_room_) write_unsent();
  } while (!bytes.empty());
}

void Socket::write_unsent() {
  error_code error;
  while (!error && written_ < unsent_.size()) {
    const std::size_t count = tcp_.write_some(asio::buffer(unsent_) + written_, error);
    written_ += count;
    traffic_.sent.Increment(static_cast<double>(count));
  }
  awaiting_room_ = error == asio::error::would_block;
  if (awaiting_room_) {
    tcp_.async_wait(asio::socket_base::wait_write, [self = shared_from_this()](error_code) { self->write_unsent(); });
    return;
  }
  // Any other error is left to the reader: a proxy that refuses a large body hangs up, and its answer says why.
  written_ = 0;
  unsent_.clear();
  if (unsent_.capacity() > 2 * kLargestWrite) unsent_.shrink_to_fit();
}

Task<std::string_view> Socket::receive() {
  for (;;) {
    if (!layers_.empty() && layers_.back().said_goodbye()) co_return std::string_view();
    std::string_view bytes;
    if (!std::exchange(layer_has_more_, false)) {
      error_code error;
      const std::size_t count = co_await tcp_.async_read_some(asio::buffer(arrived_), into(error));
      if (error == asio::error::eof && layers_.empty()) co_return std::string_view();
      if (error) base::fail("the connection broke: {}", error.message());
      last_heard_ = base::Clock::now();
      traffic_.received.Increment(static_cast<double>(count));
      bytes = {arrived_.data(), count};
    }
    for (TlsSession& layer : layers_) {
      bytes = layer.decrypt(bytes);
      layer_has_more_ = layer_has_more_ || layer.broken();
    }
    if (!bytes.empty()) co_return bytes;
  }
}

void Socket::close() {
  closed_ = true;
  error_code ignored;
  tcp_.close(ignored);
}

std::size_t Socket::backlog() {
  int in_kernel = 0;
  ioctl(tcp_.native_handle(), SIOCOUTQ, &in_kernel);
  return unsent_.size() - written_ + static_cast<std::size_t>(in_kernel);
}

}  // namespace net
