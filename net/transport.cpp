#include "net/transport.hpp"

#include <algorithm>

#include "base/metrics.hpp"
#include "net/flow.hpp"

namespace net {
namespace {

using base::Clock;
using base::Task;
using Outcome = Exchange::Outcome;

// A TLS connection costs 90 KiB, so those that a burst opened soon go. One stays for the next heartbeat.
constexpr std::chrono::seconds kSpareRest{2};
constexpr std::chrono::seconds kLastRest{80};
constexpr int kMostRefusals = 5;

}  // namespace

Transport::Transport(Endpoint endpoint, const std::string& name)
    : endpoint_(std::move(endpoint)),
      traffic_{base::metrics::counter("worksync_link_sent_bytes_total", "Bytes sent to a server, with TLS.",
                                      {{"server", name}}),
               base::metrics::counter("worksync_link_received_bytes_total", "Bytes received from a server, with TLS.",
                                      {{"server", name}})} {
  if (Route::of(endpoint_).tls && !endpoint_.authority_pem.empty()) tls_.server = make_tls_context(endpoint_, {});
}

void Transport::present(const Identity& identity) {
  if (identity.certificate_pem == identity_.certificate_pem && identity.key_pem == identity_.key_pem) return;
  tls_ = {.server = make_tls_context(endpoint_, identity)};
  identity_ = identity;
  for (const auto& each : connections_) each->retire("the client certificate changed");
}

void Transport::close_all(const std::string& reason) {
  for (const auto& each : connections_) {
    each->retire(reason);
    each->close(reason);
  }
  if (sweeping_) sweep_by(Clock::now());
}

Task<Response> Transport::round_trip(const Call& call) {
  for (int refusals = 0;;) {
    Response failure;
    const ConnectionPtr connection = co_await connection_for(call, failure);
    if (call.interrupt != nullptr && call.interrupt->triggered()) co_return Response{.failure = "interrupted"};
    if (!connection) co_return failure;
    if (const auto reason = call.objection(); !reason.empty()) co_return Response{.failure = std::string(reason)};

    const bool proven = connection->proven();
    Exchange exchange(call.request, call.head, call.sink);
    base::Signal ended;
    exchange.on_end = [&ended] { ended.notify_all(); };
    if (call.interrupt != nullptr) call.interrupt->on_trigger([&exchange] { exchange.fail("interrupted"); });
    connection->start(exchange);
    sweep_by(std::min(exchange.deadline(), Clock::now() + kStall));
    if (!exchange.ended()) co_await ended.wait_until(Clock::time_point::max());
    if (call.interrupt != nullptr) call.interrupt->on_trigger(nullptr);
    connection->detach(exchange);
    if (connections_.size() > 1) sweep_by(Clock::now() + kSpareRest);

    Response& response = exchange.response();
    const bool lost = exchange.outcome() == Outcome::lost;
    // Each kept connection of HTTP/1.1 may have been closed, and each is found out only once.
    if (lost && proven && (!connection->socket().speaks_http2() || ++refusals < kMostRefusals)) continue;
    if (exchange.outcome() == Outcome::refused && ++refusals < kMostRefusals) continue;
    if (lost) response.unreachable = !connection->retired();
    if (exchange.outcome() == Outcome::timed_out) response.unreachable = conclude_from_silence(*connection, exchange);
    co_return std::move(response);
  }
}

// Behind a NAT that forgot one connection, the others are as dead, and a watch would not notice for long.
bool Transport::conclude_from_silence(const Connection& connection, const Exchange& exchange) {
  const Request& request = exchange.request();
  const bool shared = connection.socket().speaks_http2();
  const bool busy = shared && Clock::now() - connection.socket().last_heard() < request.timeout / 4;
  if (request.heartbeat && !busy) {
    close_all("a heartbeat got no answer");
    return true;
  }
  if (shared || !exchange.streamed()) {
    for (const auto& each : connections_) each->doubt("another request got no answer", Clock::now());
    sweep_by(Clock::now());
  }
  return false;
}

Task<Transport::ConnectionPtr> Transport::connection_for(const Call& call, Response& failure) {
  const auto find = [&](auto is_wanted) {
    const auto found = std::ranges::find_if(connections_, [&](const ConnectionPtr& each) {
      return each->leads_to(call.route) && std::invoke(is_wanted, *each);
    });
    return found != connections_.end() ? *found : nullptr;
  };
  for (const auto deadline = Clock::now() + call.request.timeout;;) {
    if (ConnectionPtr ready = find(&Connection::has_room)) co_return ready;
    ConnectionPtr coming = call.route.tls && !http1_ ? find(&Connection::opening) : nullptr;
    try {
      if (!coming) coming = dial(call.route);
    } catch (const std::exception& error) {
      failure = {.failure = error.what(), .unreachable = true};
      co_return nullptr;
    }
    // The connection goes on opening if this request gives up, so that a slow handshake serves the next.
    const bool in_time = co_await coming->wait_for_opening(deadline);
    if (!in_time || coming->closed()) {
      failure = {.failure = in_time ? coming->failure() : "timed out waiting for the server",
                 .unreachable = !coming->retired()};
      if (!in_time && coming->socket().resolving()) failure.failure += " (a name server has not answered)";
      co_return nullptr;
    }
    http1_ = !coming->socket().speaks_http2();
  }
}

Transport::ConnectionPtr Transport::dial(const Route& route) {
  if (route.tls && !tls_.server) tls_.server = make_tls_context(endpoint_, identity_);
  // As in kubectl, a proxy is trusted by the server's authority, and may ask for the client's certificate.
  if (route.proxy && route.proxy->kind == Route::Proxy::Kind::https && !tls_.proxy)
    tls_.proxy = make_tls_context(endpoint_, identity_);
  std::erase_if(connections_, [](const ConnectionPtr& each) { return each->closed(); });
  ConnectionPtr connection =
      connections_.emplace_back(std::make_shared<Connection>(route, traffic_, endpoint_.slow_heartbeat));
  base::spawn(Connection::run(connection, tls_));
  sweep_by(Clock::now() + kStall);
  return connection;
}

void Transport::sweep_by(Clock::time_point time) {
  if (!std::exchange(sweeping_, true)) {
    base::spawn(keep_sweeping(shared_from_this()));
  } else if (time < next_sweep_) {
    next_sweep_ = time;
    sooner_.notify_all();
  }
}

Task<> Transport::keep_sweeping(std::shared_ptr<Transport> self) {
  for (self->sweep(); !self->connections_.empty(); self->sweep()) co_await self->sooner_.wait_until(self->next_sweep_);
  self->sweeping_ = false;
}

void Transport::sweep() {
  const auto now = Clock::now();
  next_sweep_ = now + kLastRest;
  bool spare = false;
  for (const auto& each : connections_) {
    next_sweep_ = std::min(next_sweep_, each->enforce_deadlines(now));
    if (each->idle()) {
      const auto end = each->idle_since() + (spare ? kSpareRest : kLastRest);
      if (end <= now) each->close("the connection was idle");
      next_sweep_ = std::min(next_sweep_, end);
    }
    spare = spare || each->has_room();
  }
  std::erase_if(connections_, [](const ConnectionPtr& each) { return each->closed(); });
}

}  // namespace net
