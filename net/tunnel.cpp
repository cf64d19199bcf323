#include "net/tunnel.hpp"

#include <arpa/inet.h>

#include <array>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace net {
namespace {

using namespace std::string_literals;

constexpr std::size_t kLongestProxyReply = 64 << 10;
// RFC 1928 and, for the password, RFC 1929.
constexpr unsigned kSocksVersion = 5;
constexpr unsigned kSocksAnonymous = 0;
constexpr unsigned kSocksPassword = 2;
constexpr char kSocksIpv4 = 1;
constexpr char kSocksName = 3;
constexpr char kSocksIpv6 = 4;
constexpr std::array kSocksFailures{"it failed",
                                    "its rules forbid it",
                                    "the network is unreachable",
                                    "the host is unreachable",
                                    "the connection was refused",
                                    "it timed out",
                                    "it makes no connections",
                                    "it takes no such address"};

std::string with_length(std::string_view text, std::string_view what) {
  if (text.size() > 255) base::fail("SOCKS5 takes no {} of more than 255 bytes", what);
  return static_cast<char>(text.size()) + std::string(text);
}

std::string socks_address(const Route::Hop& hop) {
  std::array<char, 16> binary{};
  if (inet_pton(AF_INET, hop.host.c_str(), binary.data()) == 1) return kSocksIpv4 + std::string(binary.data(), 4);
  if (inet_pton(AF_INET6, hop.host.c_str(), binary.data()) == 1) return kSocksIpv6 + std::string(binary.data(), 16);
  return kSocksName + with_length(hop.host, "host name");
}

}  // namespace

std::string Tunnel::advance(std::string_view arrived) {
  unread_ += arrived;
  if (awaited_ == Awaited::start) return greet();
  if (unread_.size() < 2) return {};
  if (awaited_ == Awaited::socks_method) return take_socks_method();
  if (awaited_ == Awaited::socks_verdict) {
    if (byte(1) != 0) base::fail("the SOCKS5 proxy refused the user and password");
    return ask_socks_to_connect();
  }
  awaited_ == Awaited::http_reply ? take_http_reply() : take_socks_reply();
  return {};
}

std::string Tunnel::greet() {
  if (proxy_.kind == Route::Proxy::Kind::socks5) {
    awaited_ = Awaited::socks_method;
    return proxy_.has_credentials ? "\x05\x02\x00\x02"s : "\x05\x01\x00"s;
  }
  awaited_ = Awaited::http_reply;
  std::string request = fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n", server_.authority());
  if (proxy_.has_credentials)
    request += "Proxy-Authorization: Basic " + base::to_base64(proxy_.user + ":" + proxy_.password) + "\r\n";
  return request + "\r\n";
}

void Tunnel::take_http_reply() {
  constexpr std::string_view kBlankLine = "\r\n\r\n";
  constexpr std::size_t kCodeAt = std::string_view("HTTP/1.1 ").size();
  const auto end = unread_.find(kBlankLine);
  if (end == std::string::npos && unread_.size() <= kLongestProxyReply) return;
  int code = 0;
  if (end <= kLongestProxyReply && end >= kCodeAt + 3 && unread_.starts_with("HTTP/1."))
    std::from_chars(&unread_[kCodeAt], &unread_[kCodeAt + 3], code);
  if (code < 100) base::fail("the proxy's reply is not valid HTTP");
  if (code / 100 != 2) base::fail("the proxy refused a tunnel to {} with HTTP status {}", server_.authority(), code);
  finish(end + kBlankLine.size());
}

std::string Tunnel::take_socks_method() {
  if (byte(0) != kSocksVersion) base::fail("the proxy does not speak SOCKS5");
  if (byte(1) == kSocksAnonymous) return ask_socks_to_connect();
  if (!proxy_.has_credentials) base::fail("the SOCKS5 proxy wants credentials; put them into its URL");
  if (byte(1) != kSocksPassword) base::fail("the SOCKS5 proxy takes no user and password");
  unread_.erase(0, 2);
  awaited_ = Awaited::socks_verdict;
  return "\x01" + with_length(proxy_.user, "user") + with_length(proxy_.password, "password");
}

std::string Tunnel::ask_socks_to_connect() {
  unread_.erase(0, 2);
  awaited_ = Awaited::socks_reply;
  std::uint16_t port = 0;
  std::from_chars(server_.port.data(), server_.port.data() + server_.port.size(), port);
  return "\x05\x01\x00"s + socks_address(server_) + static_cast<char>(port >> 8U) + static_cast<char>(port & 0xffU);
}

// Version, verdict, a spare byte, and the address and port from which the proxy connected.
void Tunnel::take_socks_reply() {
  if (byte(0) != kSocksVersion) base::fail("the proxy does not speak SOCKS5");
  if (byte(1) != 0) {
    base::fail("the SOCKS5 proxy refused a tunnel to {}: {}", server_.authority(),
               kSocksFailures.at(byte(1) <= kSocksFailures.size() ? byte(1) - 1 : 0));
  }
  if (unread_.size() < 5) return;
  const std::size_t address = unread_[3] == kSocksIpv4 ? 4 : unread_[3] == kSocksIpv6 ? 16 : 1 + byte(4);
  if (unread_.size() >= address + 6) finish(address + 6);
}

void Tunnel::finish(std::size_t reply_size) {
  // In TLS and in HTTP the client speaks first.
  if (unread_.size() > reply_size) base::fail("the proxy sent more than its reply");
  awaited_ = Awaited::nothing;
}

}  // namespace net
