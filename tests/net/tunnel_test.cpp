#include "net/tunnel.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace net {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

// What is sent at first and after each reply, which arrives byte by byte.
std::vector<std::string> negotiate(std::string_view proxy, const std::vector<std::string>& replies,
                                   const std::string& host = "hub") {
  Tunnel tunnel(Route::Proxy::of(proxy, "it"), {.host = host, .port = "6443"});
  std::vector sent{tunnel.advance({})};
  for (const auto& reply : replies) {
    sent.emplace_back();
    for (const char byte : reply) {
      EXPECT_FALSE(tunnel.open());
      sent.back() += tunnel.advance({&byte, 1});
    }
  }
  EXPECT_TRUE(tunnel.open());
  return sent;
}

const std::string kSocksSuccess = "\5\0\0\1\0\0\0\0\0\0"s;

TEST(Tunnel, ConnectCarriesTheUnescapedCredentials) {
  EXPECT_THAT(
      negotiate("https://a:b%40c@proxy", {"HTTP/1.0 200 OK\r\nVia: x\r\n\r\n"}),
      ElementsAre("CONNECT hub:6443 HTTP/1.1\r\nHost: hub:6443\r\nProxy-Authorization: Basic YTpiQGM=\r\n\r\n", ""));
}

TEST(Tunnel, Socks5LeavesTheNameToTheProxyAndGivesAPasswordWhenAsked) {
  EXPECT_THAT(negotiate("socks5://me:p%40@proxy", {"\5\2", "\1\0"s, "\5\0\0\3\2ab\0\0"s}),
              ElementsAre("\5\2\0\2"s, "\1\2me\2p@", "\5\1\0\3\3hub\x19\x2b"s, ""));
  EXPECT_THAT(negotiate("socks5h://proxy", {"\5\0"s, kSocksSuccess}, "10.0.0.1"),
              ElementsAre("\5\1\0"s, "\5\1\0\1\12\0\0\1\x19\x2b"s, ""));
  EXPECT_EQ(negotiate("socks5://proxy", {"\5\0"s, "\5\0\0\4"s + std::string(18, '\0')}, "::1").at(1),
            "\5\1\0\4"s + std::string(15, '\0') + "\1\x19\x2b");
}

TEST(Tunnel, ARefusalNamesItsCauseAndNoSecret) {
  const std::vector<std::tuple<std::string, std::vector<std::string>, const char*>> cases{
      {"http://me:hunter2@proxy", {"HTTP/1.1 407 hunter2 is wrong\r\n\r\n"}, "HTTP status 407"},
      {"http://me:hunter2@proxy", {"SSH-2.0\r\n\r\n"}, "not valid HTTP"},
      {"http://me:hunter2@proxy", {std::string(70'000, 'x')}, "not valid HTTP"},
      {"socks5://me:hunter2@proxy", {"\5\2", "\1\1"}, "refused the user and password"},
      {"socks5://me:hunter2@proxy", {"\5\0"s, "\5\2"}, "its rules forbid it"},
      {"socks5://me:hunter2@proxy", {"HT"}, "does not speak SOCKS5"},
      {"socks5://me:hunter2" + std::string(255, 'x') + "@proxy", {"\5\2"}, "more than 255 bytes"},
      {"socks5://proxy", {"\5\xff"}, "wants credentials"},
      {"socks4://me:hunter2@proxy", {}, "must be an http://"},
      {"socks5://me:hunter2 @proxy", {}, "must be an http://"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { negotiate(get<0>(each), get<1>(each)); },
                testing::ThrowsMessage<base::Error>(AllOf(HasSubstr(get<2>(each)), Not(HasSubstr("hunter2")))));
  }
}

TEST(Tunnel, EachKindOfProxyHasItsUsualPort) {
  for (const auto& [url, port] : {std::pair("http://p", "80"), {"HTTPS://p", "443"}, {"socks5://p", "1080"}})
    EXPECT_EQ(Route::Proxy::of(url, "it").hop.port, port);
}

}  // namespace
}  // namespace net
