#include "net/connection.hpp"

#include <netinet/tcp.h>

#include <array>
#include <charconv>
#include <thread>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_parser.hpp>

#include "base/error.hpp"
#include "base/gunzip.hpp"

namespace net {
namespace {

using base::Task;

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::beast::string_view;
using boost::system::error_code;
using Socket = asio::basic_stream_socket<asio::ip::tcp, base::Executor>;
using Addresses = asio::ip::tcp::resolver::results_type;
using Sink = std::function<void(std::string_view)>;

constexpr std::size_t kReadBytes = 16384;
constexpr std::size_t kMaxHeaderBytes = 256 << 10;
constexpr int kSecondsToReachAnAddress = 4;
constexpr std::chrono::seconds kPatienceWithNameServer{1};

auto into(error_code& error) { return asio::redirect_error(asio::use_awaitable_t<base::Executor>(), error); }

// Fills a Response, and keeps only the few headers that matter.
class ResponseParser final : public http::basic_parser<false> {
 public:
  ResponseParser(Response& reply, const Sink* sink) : reply_(reply), sink_(sink) {
    header_limit(kMaxHeaderBytes);
    body_limit(boost::none);
    eager(true);
  }

  // Takes what it can of `buffer`.
  void consume(boost::beast::flat_buffer& buffer) {
    while (buffer.size() > 0 && !is_done()) {
      error_code error;
      buffer.consume(put(buffer.data(), error));
      if (error == http::error::need_more) break;
      if (error) base::fail("the reply is not valid HTTP: {}", error.message());
    }
    if (buffer.size() > kMaxHeaderBytes) base::fail("the reply is not valid HTTP: a line never ends");
    if (is_done() && gunzip_ && got_body_ && !gunzip_->finished()) base::fail("the reply's gzip stream is cut short");
  }

 private:
  void on_response_impl(int code, string_view, int, error_code&) override { reply_.code = code; }

  void on_field_impl(http::field name, string_view, string_view value, error_code&) override {
    if (name == http::field::content_encoding && value == "gzip") gunzip_.emplace();
    if (name == http::field::etag) reply_.etag = value;
    if (name == http::field::date) reply_.date = value;
    if (name == http::field::location) reply_.location = value;
    if (name == http::field::warning) reply_.warnings.emplace_back(value);
    if (name == http::field::retry_after) retry_after_ = value;
  }

  void on_header_impl(error_code&) override {
    unsigned seconds = 0;
    std::from_chars(retry_after_.data(), retry_after_.data() + retry_after_.size(), seconds);
    reply_.retry_after = std::chrono::seconds(seconds);
    if (const auto when = base::parse_http_date(retry_after_), now = base::parse_http_date(reply_.date); when && now)
      reply_.retry_after = std::chrono::duration_cast<base::Duration>(*when - *now);
    // One mistaken header must not silence the agent for days.
    reply_.retry_after = std::clamp<base::Duration>(reply_.retry_after, base::Duration(0), std::chrono::minutes(5));
    if (!reply_.ok()) sink_ = nullptr;
    if (sink_ != nullptr) (*sink_)({});
  }

  std::size_t on_body_impl(string_view piece, error_code&) override {
    got_body_ = true;
    if (gunzip_) {
      gunzip_->feed(piece, [this](std::string_view plain) { take(plain); });
    } else {
      take(piece);
    }
    return piece.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, string_view piece, error_code& error) override {
    return on_body_impl(piece, error);
  }

  void on_request_impl(http::verb, string_view, string_view, int, error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  void take(std::string_view piece) {
    if (sink_ != nullptr) return (*sink_)(piece);
    if (reply_.body.size() + piece.size() > base::kMaxObjectBytes) {
      base::fail("the reply is larger than the limit of {} MiB", base::kMaxObjectBytes >> 20);
    }
    reply_.body += piece;
  }

  Response& reply_;
  const Sink* sink_;
  std::optional<base::Gunzip> gunzip_;
  std::string retry_after_;
  bool got_body_ = false;
};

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

struct Connection::Wire {
  Socket socket{base::loop().get_executor()};
  std::optional<asio::ssl::stream<Socket&>> tls;
  Lookup* lookup = nullptr;
  std::string closed_because;
  bool reusable = false;
  bool found_dead = false;

  void check(const error_code& error, std::string_view doing) const {
    if (!closed_because.empty()) throw base::Error(closed_because);
    if (error) base::fail("{}: {}", doing, error.message());
  }

  Task<Addresses> resolve(const Route::Hop& hop) {
    error_code not_an_address;
    const auto address = asio::ip::make_address(hop.host, not_an_address);
    if (std::uint16_t port = 0; !not_an_address) {
      std::from_chars(hop.port.data(), hop.port.data() + hop.port.size(), port);
      co_return Addresses::create({address, port}, hop.host, hop.port);
    }
    lookup = &look_up(hop);
    // The name server is often beyond the very uplink that is down, so the last answer serves until it is back.
    const auto patience =
        lookup->addresses.empty() ? base::Clock::time_point::max() : base::Clock::now() + kPatienceWithNameServer;
    for (bool in_time = true; in_time && lookup->running && closed_because.empty();) {
      in_time = co_await lookup->changed.wait_until(patience);
    }
    const Lookup& result = *std::exchange(lookup, nullptr);
    check(result.addresses.empty() ? result.error : error_code(), "cannot look up " + hop.host);
    co_return result.addresses;
  }

  Task<> connect(const Route::Hop& hop) {
    const Addresses addresses = co_await resolve(hop);
    error_code error = asio::error::host_not_found;
    std::size_t untried = addresses.size();
    for (const auto& each : addresses) {
      socket = Socket(base::loop().get_executor());
      socket.open(each.endpoint().protocol(), error);
      if (error) continue;
      // An address that swallows packets, as broken IPv6 does, must leave time for the next.
      give_up_after(--untried > 0 ? kSecondsToReachAnAddress * 1000 : 0);
      co_await socket.async_connect(each.endpoint(), into(error));
      if (!error || !closed_because.empty()) break;
    }
    check(error, "cannot connect to " + hop.authority());
    give_up_after(0);
    socket.set_option(asio::ip::tcp::no_delay(true));
    // Keeps a NAT from forgetting a quiet watch, and tells within 90 s if it has.
    socket.set_option(asio::socket_base::keep_alive(true));
    for (const auto& [option, value] : {std::pair(TCP_KEEPIDLE, 60), {TCP_KEEPINTVL, 10}, {TCP_KEEPCNT, 3}})
      setsockopt(socket.native_handle(), IPPROTO_TCP, option, &value, sizeof value);
  }

  void give_up_after(int milliseconds) {
    setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
  }

  Task<> tunnel(const Route& route) {
    Response reply;
    ResponseParser parser(reply, nullptr);
    parser.skip(true);
    const std::string request = route.tunnel_request();
    co_await converse(request, parser);
    if (!reply.ok())
      base::fail("the proxy refused a tunnel to {} with HTTP status {}", route.server.authority(), reply.code);
  }

  Task<> secure(const Route& route, SSL_CTX* context) {
    SSL_CTX_up_ref(context);
    asio::ssl::context shared(context);
    SSL* session = tls.emplace(socket, shared).native_handle();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), route.tls_name.c_str()) != 1) {
      SSL_set_tlsext_host_name(session, route.tls_name.c_str());
      if (SSL_set1_host(session, route.tls_name.c_str()) != 1) base::fail("{} is not a valid TLS name", route.tls_name);
    }
    offer_last_session(session);
    error_code error;
    co_await tls->async_handshake(asio::ssl::stream_base::client, into(error));
    if (const long verdict = SSL_get_verify_result(session);
        error && verdict != X509_V_OK && SSL_get_verify_mode(session) != SSL_VERIFY_NONE) {
      base::fail("the certificate of {} is refused for the name {}: {}", route.server.authority(), route.tls_name,
                 X509_verify_cert_error_string(verdict));
    }
    check(error, "no TLS session with " + route.server.authority());
  }

  Task<> converse(const std::string& request, ResponseParser& parser) {
    error_code error;
    if (tls) {
      co_await asio::async_write(*tls, asio::buffer(request), into(error));
    } else {
      co_await asio::async_write(socket, asio::buffer(request), into(error));
    }
    // A proxy that refuses a large body hangs up without reading it, and its answer says why.
    if (error == asio::error::broken_pipe || error == asio::error::connection_reset) error.clear();
    boost::beast::flat_buffer buffer;
    while (!error && !parser.is_done() && closed_because.empty()) {
      const auto room = buffer.prepare(buffer.size() < kReadBytes / 2 ? kReadBytes - buffer.size() : kReadBytes);
      if (tls) {
        buffer.commit(co_await tls->async_read_some(room, into(error)));
      } else {
        buffer.commit(co_await socket.async_read_some(room, into(error)));
      }
      if (closed_because.empty()) parser.consume(buffer);
    }
    if (parser.is_done()) {
      reusable = parser.keep_alive() && buffer.size() == 0 && closed_because.empty();
      co_return;
    }
    // A body with no stated length ends with the connection.
    if (error == asio::error::eof && parser.is_header_done() && parser.need_eof()) {
      parser.put_eof(error);
      parser.consume(buffer);
    }
    found_dead = !parser.got_some() && closed_because.empty();
    check(error, "the connection broke");
  }
};

Connection::Connection() : wire_(std::make_unique<Wire>()) {}

Connection::~Connection() = default;

Task<> Connection::open(const Route& route, TlsContext tls) {
  co_await wire_->connect(route.proxy ? *route.proxy : route.server);
  if (route.proxy) co_await wire_->tunnel(route);
  if (route.tls) co_await wire_->secure(route, tls.get());
}

Task<Response> Connection::exchange(const std::string& request, const Sink* sink) {
  wire_->reusable = wire_->found_dead = false;
  Response reply;
  try {
    ResponseParser parser(reply, sink);
    co_await wire_->converse(request, parser);
  } catch (const std::exception& error) {
    reply = {.failure = error.what()};
  }
  co_return reply;
}

void Connection::close(std::string reason) {
  if (!wire_->closed_because.empty()) return;
  wire_->closed_because = std::move(reason);
  wire_->reusable = false;
  error_code ignored;
  wire_->socket.close(ignored);
  if (wire_->lookup != nullptr) {
    wire_->closed_because += " (a name server has not answered)";
    wire_->lookup->changed.notify_all();
  }
}

bool Connection::reusable() const { return wire_->reusable; }

bool Connection::found_dead() const { return wire_->found_dead; }

}  // namespace net
