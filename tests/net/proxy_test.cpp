#include "net/proxy.hpp"

#include <gmock/gmock.h>

#include "tests/support/variable.hpp"

namespace net {
namespace {

TEST(Proxy, NoProxyIsReadAsGoReadsIt) {
  const std::vector<std::tuple<const char*, const char*, bool>> cases{
      {"hub.example.com", "", false},
      {"hub.example.com", "*", true},
      {"hub.example.com", "other, Example.COM", true},
      {"example.com", "example.com", true},
      {"example.com", ".example.com", false},
      {"hub.example.com", "*.example.com", true},
      {"notexample.com", "example.com", false},
      {"hub.example.com", "example.com:6443", true},
      {"hub.example.com", "example.com:443", false},
      {"10.96.0.1", "10.96.0.0/12", true},
      {"10.112.0.1", "10.96.0.0/12", false},
      {"10.96.0.1", "0.1,10.0.0.0/,10.0.0.0/99,::/0", false},
      {"10.96.0.1", "10.96.0.1:6443", true},
      {"[fd00::1]", "fd00::/8", true},
      {"[fd00::1]", "fd00:0::1", true},
      {"[fd00::1]", "[fd00::1]:6443", true},
      {"[fd00::2]", "fd00::1", false},
      {"localhost", "", true},
      {"127.0.0.2", "", true},
      {"[::1]", "", true},
  };
  for (const auto& [host, list, covered] : cases)
    EXPECT_EQ(bypasses_proxy(host, "6443", list), covered) << host << " " << list;
}

TEST(Proxy, TheVariableIsChosenByTheServersScheme) {
  const support::Variable upper("HTTPS_PROXY");
  const support::Variable secure("https_proxy", "secure.invalid:3128");
  const support::Variable plain("HTTP_PROXY", "http://plain.invalid");
  const support::Variable exceptions("NO_PROXY", "near.invalid:443");
  EXPECT_EQ(proxy_from_environment("https://hub.invalid/path"), "http://secure.invalid:3128");
  EXPECT_EQ(proxy_from_environment("http://hub.invalid"), "http://plain.invalid");
  EXPECT_EQ(proxy_from_environment("https://near.invalid"), "");
}

}  // namespace
}  // namespace net
