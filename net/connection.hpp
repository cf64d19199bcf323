#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/async.hpp"
#include "net/protocol.hpp"
#include "net/socket.hpp"

namespace net {

// One connection and the exchanges on it: it moves their bytes and judges their silences.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Route route, Traffic traffic, base::Duration slow_heartbeat);

  // Opens it, and reads until it is closed.
  static base::Task<> run(std::shared_ptr<Connection> self, TlsContexts tls);
  // False if it is still opening at that time.
  base::Task<bool> wait_for_opening(base::Clock::time_point deadline) { return opening_ended_.wait_until(deadline); }

  void start(Exchange& exchange);
  // Call once the exchange has ended.
  void detach(Exchange& exchange);

  // Ends what has been silent for too long, and tells when to look again.
  base::Clock::time_point enforce_deadlines(base::Clock::time_point now);
  // Something has gone unanswered: finds out whether the connection is dead, or else stops using it.
  void doubt(const std::string& reason, base::Clock::time_point now);
  // Ends the streamed exchanges. Others may finish, but no more begin.
  void retire(const std::string& reason);
  // Whatever is under way fails with this reason.
  void close(const std::string& reason);

  [[nodiscard]] bool leads_to(const Route& route) const {
    return route.server == route_.server && route.tls == route_.tls;
  }
  [[nodiscard]] bool opening() const { return !protocol_ && !closed(); }
  [[nodiscard]] bool closed() const { return !failure_.empty(); }
  [[nodiscard]] bool retired() const { return retired_; }
  [[nodiscard]] bool idle() const { return protocol_ && exchanges_.empty(); }
  [[nodiscard]] bool has_room() const;
  // The connection has brought an answer, so finding it closed says nothing about the server.
  [[nodiscard]] bool proven() const { return proven_; }
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const Socket& socket() const { return *socket_; }
  [[nodiscard]] base::Clock::time_point idle_since() const { return idle_since_; }

 private:
  void flush_soon();
  void flush();
  void break_off(const std::string& reason);
  bool is_uploading(const Exchange& exchange);
  base::Clock::time_point check_life(base::Clock::time_point now);

  const Route route_;
  const base::Duration quiet_before_ping_;
  const std::shared_ptr<Socket> socket_;
  std::unique_ptr<Protocol> protocol_;
  std::vector<Exchange*> exchanges_;
  base::Signal opening_ended_;
  std::string failure_;
  base::Clock::time_point idle_since_;
  base::Clock::time_point pinged_at_;
  base::Clock::time_point heard_before_ping_;
  std::size_t last_backlog_ = 0;
  bool proven_ = false;
  bool retired_ = false;
  bool flush_due_ = false;
};

}  // namespace net
