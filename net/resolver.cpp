#include "net/resolver.hpp"

#include <charconv>
#include <map>
#include <thread>

#include <boost/asio/post.hpp>

#include "base/error.hpp"

namespace net {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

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

}  // namespace

base::Task<Addresses> resolve(Route::Hop hop) {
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

}  // namespace net
