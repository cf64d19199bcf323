#include <array>
#include <deque>

#include "net/protocol.hpp"
#include "net/tunnel.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace {

// The input is what the server sends, in pieces, while a watch, a read and an upload are under way.
void converse(net::Protocol& http, std::string_view input, std::size_t piece_size) {
  static const std::array<net::Request, 3> requests{
      {{.endless = true}, {}, {.method = "PUT", .body = std::string(40'000, 'x')}}};
  const net::Head head{.authority = "hub", .target = "/"};
  const net::BodySink choosy = [](std::string_view piece) {
    if (piece.starts_with('!')) base::fail("the reader has had enough");
  };
  std::deque<net::Exchange> exchanges;
  std::vector<net::Exchange*> running;
  for (std::size_t i = 0; i < std::min(requests.size(), http.capacity()); ++i) {
    running.push_back(&exchanges.emplace_back(requests.at(i), head, i == 0 ? &choosy : nullptr));
    http.start(exchanges.back());
  }
  base::Clock::time_point now(std::chrono::hours(1));
  for (std::size_t at = 0; at < input.size() + piece_size; at += piece_size) {
    http.produce(now += std::chrono::milliseconds(100));
    http.receive(input.substr(std::min(at, input.size()), piece_size), now);
    std::erase_if(running, [&](net::Exchange* each) {
      if (!each->ended()) return false;
      fuzz::require((each->response().code == 0) != each->response().failure.empty(), "there is a code or a cause");
      http.forget(*each);
      return true;
    });
  }
}

void negotiate(net::Route::Proxy::Kind kind, std::string_view input, std::size_t piece_size) {
  net::Tunnel tunnel({.kind = kind, .has_credentials = true, .user = "a", .password = "b"}, {"hub", "443"});
  tunnel.advance({});
  for (std::size_t at = 0; at < input.size() && !tunnel.open(); at += piece_size)
    tunnel.advance(input.substr(at, piece_size));
}

}  // namespace

// The first byte chooses the protocol, and the second the size of the pieces.
void fuzz::try_input(std::string_view input) {
  if (input.size() < 2) return;
  const char protocol = input[0];
  const std::size_t piece_size = static_cast<unsigned char>(input[1]) + 1;
  input.remove_prefix(2);
  if (protocol == '1') return converse(*net::make_http1(), input, piece_size);
  if (protocol == 'c') return negotiate(net::Route::Proxy::Kind::http, input, piece_size);
  if (protocol == 's') return negotiate(net::Route::Proxy::Kind::socks5, input, piece_size);
  converse(*net::make_http2(), input, piece_size);
}
