#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/async.hpp"
#include "net/message.hpp"
#include "net/route.hpp"
#include "net/tls.hpp"

namespace net {

// One HTTP/1.1 connection. It keeps no time: its owner calls close() when time is up.
class Connection {
 public:
  Connection();
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Throws Error.
  base::Task<> open(const Route& route, TlsContext tls);

  // With a sink, a successful answer's body goes there instead of into the Response, after one empty piece.
  base::Task<Response> exchange(const std::string& request, const std::function<void(std::string_view)>* sink);

  // Whatever is under way fails with this reason.
  void close(std::string reason);

  [[nodiscard]] bool reusable() const;
  // The last exchange failed before any answer, and not by close(): the server may have ended an idle connection.
  [[nodiscard]] bool found_dead() const;

 private:
  struct Wire;
  std::unique_ptr<Wire> wire_;
};

}  // namespace net
