#include "net/connection.hpp"

#include <algorithm>

#include <boost/asio/post.hpp>

#include "base/error.hpp"
#include "net/flow.hpp"

namespace net {
namespace {

using base::Clock;

// As client-go has them. A link with a heartbeat is never quiet for so long, and so pays for no PING.
constexpr std::chrono::seconds kQuietBeforePing{30};
constexpr std::chrono::seconds kTimeToAnswerPing{15};
constexpr std::chrono::seconds kSilenceWhileOpening{15};

}  // namespace

Connection::Connection(Route route, Traffic traffic, base::Duration slow_heartbeat)
    : route_(std::move(route)),
      quiet_before_ping_(std::max<base::Duration>(kQuietBeforePing, slow_heartbeat * 5 / 4)),
      socket_(std::make_shared<Socket>(traffic, quiet_before_ping_)) {}

base::Task<> Connection::run(std::shared_ptr<Connection> self, TlsContexts tls) {
  try {
    co_await self->socket_->open(self->route_, std::move(tls));
    self->protocol_ = self->socket_->speaks_http2() ? make_http2() : make_http1();
    self->idle_since_ = Clock::now();
    self->opening_ended_.notify_all();
    self->flush_soon();
    while (!self->closed()) {
      const std::string_view bytes = co_await self->socket_->receive();
      if (self->closed()) break;
      self->protocol_->receive(bytes, self->socket_->last_heard());
      if (bytes.empty()) base::fail("the connection broke: the server closed it");
      self->proven_ = self->proven_ ||
                      std::ranges::any_of(self->exchanges_, [](const Exchange* each) { return each->has_headers(); });
      self->flush_soon();
    }
  } catch (const std::exception& error) {
    self->break_off(error.what());
  }
}

bool Connection::has_room() const {
  return protocol_ && !closed() && !retired_ && exchanges_.size() < protocol_->capacity();
}

void Connection::start(Exchange& exchange) {
  exchanges_.push_back(&exchange);
  last_backlog_ = 0;
  protocol_->start(exchange);
  flush_soon();
}

void Connection::detach(Exchange& exchange) {
  std::erase(exchanges_, &exchange);
  protocol_->forget(exchange);
  idle_since_ = Clock::now();
  flush_soon();
}

// After the tasks that are ready now, so that all their frames share one TLS record and one system call.
void Connection::flush_soon() {
  if (!std::exchange(flush_due_, true)) boost::asio::post(base::loop(), [self = shared_from_this()] { self->flush(); });
}

void Connection::flush() {
  flush_due_ = false;
  if (closed()) return;
  try {
    socket_->send(protocol_->produce(Clock::now()));
    if (idle() && !has_room()) close("the connection is spent");
  } catch (const std::exception& error) {
    break_off(error.what());
  }
}

void Connection::break_off(const std::string& reason) {
  for (Exchange* each : exchanges_) {
    if (each->response().code == 0) each->fail(reason, Exchange::Outcome::lost);
  }
  close(reason);
}

void Connection::close(const std::string& reason) {
  if (closed()) return;
  failure_ = reason;
  socket_->close();
  for (Exchange* each : exchanges_) each->fail(reason);
  opening_ended_.notify_all();
}

void Connection::retire(const std::string& reason) {
  retired_ = true;
  if (exchanges_.empty()) close(reason);
  for (Exchange* each : exchanges_) {
    if (each->streamed()) each->fail(reason);
  }
}

void Connection::doubt(const std::string& reason, Clock::time_point now) {
  if (!protocol_ || closed() || heard_before_ping_ == socket_->last_heard()) return;
  if (!protocol_->ping()) return retire(reason);
  pinged_at_ = now;
  heard_before_ping_ = socket_->last_heard();
  flush_soon();
}

Clock::time_point Connection::enforce_deadlines(Clock::time_point now) {
  if (opening()) {
    const auto deadline = socket_->last_heard() + kSilenceWhileOpening;
    if (deadline <= now) close("timed out waiting for the server");
    return deadline;
  }
  if (closed() || exchanges_.empty()) return Clock::time_point::max();
  auto next = check_life(now);
  for (Exchange* each : exchanges_) {
    if (each->deadline() <= now && (protocol_->holds_back(*each) || is_uploading(*each))) {
      if (each->request().gives_way) each->fail("it gave way to other replies", Exchange::Outcome::cut_short);
      each->note_progress();
    }
    if (each->deadline() <= now) each->fail("timed out waiting for the server", Exchange::Outcome::timed_out);
    // A deadline may come nearer, and a stalled reply's share of the link goes to others only at a flush.
    next = std::min({next, each->deadline(), now + each->request().timeout});
    if (!each->request().endless) next = std::min(next, now + kStall);
  }
  flush_soon();
  return next;
}

// HTTP/1.1 has no receipts, so only TCP can tell.
bool Connection::is_uploading(const Exchange& exchange) {
  if (socket_->speaks_http2() || std::ssize(exchange.request().body) <= kSmallestBudget) return false;
  const std::size_t backlog = socket_->backlog();
  return std::exchange(last_backlog_, backlog) != backlog;
}

Clock::time_point Connection::check_life(Clock::time_point now) {
  if (!socket_->speaks_http2()) return Clock::time_point::max();
  const auto heard = socket_->last_heard();
  if (now >= heard + quiet_before_ping_) doubt({}, now);
  if (heard_before_ping_ != heard) return heard + quiet_before_ping_;
  if (now >= pinged_at_ + kTimeToAnswerPing) break_off("the connection is dead: a PING got no answer");
  return pinged_at_ + kTimeToAnswerPing;
}

}  // namespace net
