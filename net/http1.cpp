#include <boost/beast/http/basic_parser.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "net/protocol.hpp"

namespace net {
namespace {

namespace http = boost::beast::http;
using boost::beast::string_view;
using boost::system::error_code;

class ResponseParser final : public http::basic_parser<false> {
 public:
  explicit ResponseParser(Exchange& exchange) : exchange_(exchange) {
    header_limit(kMaxHeaderBytes);
    body_limit(boost::none);
    eager(true);
  }

 private:
  void on_response_impl(int code, string_view, int, error_code&) override { exchange_.take_status(code); }

  void on_field_impl(http::field, string_view name, string_view value, error_code&) override {
    exchange_.take_header(base::lower(name), value);
  }

  void on_header_impl(error_code&) override { exchange_.end_headers(); }

  std::size_t on_body_impl(string_view piece, error_code&) override {
    exchange_.take_body(piece);
    return piece.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, string_view piece, error_code& error) override {
    return on_body_impl(piece, error);
  }

  void on_request_impl(http::verb, string_view, string_view, int, error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  Exchange& exchange_;
};

class Http1 final : public Protocol {
 public:
  [[nodiscard]] std::size_t capacity() const override { return reusable_ ? 1 : 0; }

  void start(Exchange& exchange) override {
    exchange_ = &exchange;
    parser_.emplace(exchange);
    const Head& head = exchange.head();
    unsent_ = fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\n", exchange.request().method, head.target, head.authority);
    for (const auto& [name, value] : head.fields) unsent_.append(name).append(": ").append(value).append("\r\n");
    unsent_.append("\r\n").append(exchange.request().body);
  }

  void forget(Exchange& /*exchange*/) override {
    reusable_ = reusable_ && parser_ && parser_->is_done() && parser_->keep_alive();
    parser_.reset();
    unsent_.clear();
  }

  void receive(std::string_view bytes, base::Clock::time_point /*now*/) override {
    if (!parser_ || parser_->is_done()) base::fail("the connection was closed");
    error_code error;
    // A body with no stated length ends with the connection.
    if (bytes.empty() && parser_->is_header_done() && parser_->need_eof()) parser_->put_eof(error);
    unread_ += bytes;
    std::string_view rest = unread_;
    while (!error && !rest.empty() && !parser_->is_done())
      rest.remove_prefix(parser_->put(boost::asio::buffer(rest.data(), rest.size()), error));
    unread_.erase(0, unread_.size() - rest.size());
    if (error && error != http::error::need_more) exchange_->fail("the reply is not valid HTTP: " + error.message());
    if (unread_.size() > kMaxHeaderBytes) exchange_->fail("the reply is not valid HTTP: a line never ends");
    if (parser_->is_done()) exchange_->finish();
    if (exchange_->ended() && !unread_.empty()) reusable_ = false;
  }

  std::string produce(base::Clock::time_point /*now*/) override { return std::exchange(unsent_, {}); }

 private:
  Exchange* exchange_ = nullptr;
  std::optional<ResponseParser> parser_;
  std::string unsent_;
  std::string unread_;
  bool reusable_ = true;
};

}  // namespace

std::unique_ptr<Protocol> make_http1() { return std::make_unique<Http1>(); }

}  // namespace net
