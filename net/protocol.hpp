#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "net/exchange.hpp"

namespace net {

// A version of HTTP, with no I/O of its own. An exchange must last from start() until forget().
class Protocol {
 public:
  virtual ~Protocol() = default;

  // How many exchanges it carries at once. Zero: it will take no more.
  [[nodiscard]] virtual std::size_t capacity() const = 0;
  virtual void start(Exchange& exchange) = 0;
  // For an exchange that has ended, in whatever way. Never from within receive().
  virtual void forget(Exchange& exchange) = 0;

  // Takes what has arrived; nothing, at the connection's orderly end. Throws Error if the connection is of no more use.
  virtual void receive(std::string_view bytes, base::Clock::time_point now) = 0;
  // All that may be sent now. Throws like receive().
  virtual std::string produce(base::Clock::time_point now) = 0;

  // Asks the server for a sign of life. False if there is no way to.
  virtual bool ping() { return false; }
  // The exchange is silent because it waits for its turn on the link.
  [[nodiscard]] virtual bool holds_back(const Exchange& /*exchange*/) const { return false; }
};

std::unique_ptr<Protocol> make_http1();
std::unique_ptr<Protocol> make_http2();

}  // namespace net
