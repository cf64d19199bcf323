#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/async.hpp"
#include "kube/request.hpp"
#include "kube/route.hpp"
#include "kube/tls.hpp"

namespace kube {

// One HTTP/1.1 connection. It keeps no time: its owner calls close() when time is up.
class Connection {
 public:
  Connection();
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Throws Error.
  base::Task<> open(const Route& route, TlsContext tls);

  // With a sink, a successful answer's body goes there instead of into the Reply, after one empty piece.
  base::Task<Reply> exchange(const std::string& request, const std::function<void(std::string_view)>* sink);

  // Whatever is under way fails with this reason.
  void close(std::string reason);

  [[nodiscard]] bool reusable() const;
  // The last exchange failed before any answer, and not by close(): the server may have ended an idle connection.
  [[nodiscard]] bool found_dead() const;

 private:
  struct Wire;
  std::unique_ptr<Wire> wire_;
};

}  // namespace kube
