#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "net/route.hpp"

namespace net {

// Asks a proxy for a way to a server, by CONNECT or by SOCKS5, with no I/O of its own. The proxy looks the name up.
// It throws Error, which shows neither credentials nor the proxy's own words.
class Tunnel {
 public:
  Tunnel(Route::Proxy proxy, Route::Hop server) : proxy_(std::move(proxy)), server_(std::move(server)) {}

  // Takes what has arrived, which is nothing at first, and returns what to send.
  std::string advance(std::string_view arrived);
  [[nodiscard]] bool open() const { return awaited_ == Awaited::nothing; }

 private:
  enum class Awaited : std::uint8_t { start, http_reply, socks_method, socks_verdict, socks_reply, nothing };

  std::string greet();
  void take_http_reply();
  std::string take_socks_method();
  std::string ask_socks_to_connect();
  void take_socks_reply();
  void finish(std::size_t reply_size);
  [[nodiscard]] unsigned byte(std::size_t index) const { return static_cast<unsigned char>(unread_[index]); }

  Route::Proxy proxy_;
  Route::Hop server_;
  Awaited awaited_ = Awaited::start;
  std::string unread_;
};

}  // namespace net
