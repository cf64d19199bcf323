#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include <prometheus/counter.h>
#include <boost/asio/ip/tcp.hpp>

#include "base/async.hpp"
#include "net/route.hpp"
#include "net/tls.hpp"

namespace net {

// The bytes on one link, as TCP carries them.
struct Traffic {
  prometheus::Counter& sent;
  prometheus::Counter& received;
};

// Each is needed only if that hop speaks TLS. They differ so that neither is offered the other's session.
struct TlsContexts {
  TlsContext server;
  TlsContext proxy;
};

// A stream of bytes to a server, through its proxy and its TLS. It keeps no time: its owner closes it when time is up.
class Socket : public std::enable_shared_from_this<Socket> {
 public:
  // TCP sends no probe of its own during a silence that is shorter than `usual_silence`.
  Socket(Traffic traffic, base::Duration usual_silence) : traffic_(traffic), usual_silence_(usual_silence) {}

  // These three throw Error.
  base::Task<> open(Route route, TlsContexts tls);
  // Never waits: what the kernel cannot take yet is kept.
  void send(std::string_view bytes);
  // Empty at an orderly end. The view lasts until the next call.
  base::Task<std::string_view> receive();
  void close();

  [[nodiscard]] bool resolving() const { return resolving_; }
  [[nodiscard]] bool speaks_http2() const { return !layers_.empty() && layers_.back().speaks_http2(); }
  // When a byte last arrived, if only part of a TLS record.
  [[nodiscard]] base::Clock::time_point last_heard() const { return last_heard_; }
  // The bytes sent that the next hop has not acknowledged.
  [[nodiscard]] std::size_t backlog();

 private:
  base::Task<> connect(Route::Hop hop);
  base::Task<> secure(TlsSession session, std::string peer);
  base::Task<std::string_view> receive_while(std::string doing);
  void write_unsent();

  Traffic traffic_;
  base::Duration usual_silence_;
  boost::asio::basic_stream_socket<boost::asio::ip::tcp, base::Executor> tcp_{base::loop().get_executor()};
  // The proxy's comes first.
  std::vector<TlsSession> layers_;
  std::array<char, 16 << 10> arrived_;
  std::string unsent_;
  std::size_t written_ = 0;
  base::Clock::time_point last_heard_ = base::Clock::now();
  bool resolving_ = false;
  bool closed_ = false;
  bool awaiting_room_ = false;
  // A layer may hold bytes, or a failure, that it has not handed on.
  bool layer_has_more_ = false;
};

}  // namespace net
