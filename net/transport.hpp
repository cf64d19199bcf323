#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "net/connection.hpp"

namespace net {

// HTTP to one endpoint. Over HTTP/2 one connection carries everything, up to the server's limit of streams; over
// HTTP/1.1 each request in flight has its own. Its owner holds it by a shared_ptr.
class Transport : public std::enable_shared_from_this<Transport> {
 public:
  // All of it must outlive the round trip.
  struct Call {
    const Route& route;
    const Head& head;
    const Request& request;
    const BodySink* sink = nullptr;
    Interrupt* interrupt = nullptr;
    // Asked just before the request leaves, since connecting takes time. Gives a reason not to send it, or nothing.
    std::function<std::string_view()> objection;
  };

  // `name` labels its metrics. Throws Error if the endpoint's authority cannot be read.
  Transport(Endpoint endpoint, const std::string& name);

  // Never throws. A request is sent again if the server refused its stream, or had closed a kept connection.
  base::Task<Response> round_trip(const Call& call);

  // A new certificate takes new connections, so streamed replies end. Throws Error if it cannot be used.
  void present(const Identity& identity);
  // Fails everything in flight.
  void close_all(const std::string& reason);

 private:
  using ConnectionPtr = std::shared_ptr<Connection>;

  // Null, with the cause in `failure`, if there is none to be had.
  base::Task<ConnectionPtr> connection_for(const Call& call, Response& failure);
  ConnectionPtr dial(const Route& route);
  // True if the server counts as unreachable.
  bool conclude_from_silence(const Connection& connection, const Exchange& exchange);
  void sweep_by(base::Clock::time_point time);
  static base::Task<> keep_sweeping(std::shared_ptr<Transport> self);
  void sweep();

  const Endpoint endpoint_;
  const Traffic traffic_;
  Identity identity_;
  // Made when first needed, since the system's roots take 0.8 MiB.
  TlsContexts tls_;
  // Oldest first.
  std::vector<ConnectionPtr> connections_;
  // The last connection could carry only one request, so nobody waits for another's.
  bool http1_ = false;
  // One timer serves all deadlines, since arming one for each request would cost a system call.
  base::Clock::time_point next_sweep_;
  base::Signal sooner_;
  bool sweeping_ = false;
};

}  // namespace net
