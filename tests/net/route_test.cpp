#include "net/route.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace net {
namespace {

TEST(Route, NeverFollowsARedirectOutOfTls) {
  const Endpoint endpoint{.url = "https://127.0.0.1:6443"};
  std::string path = "/api";
  EXPECT_THROW(std::ignore = Route::of(endpoint).redirected(endpoint, "http://127.0.0.1:6443/api", path), base::Error);
}

TEST(Route, NeverTakesAPartOfAProxysPasswordForItsHost) {
  for (const char* url : {"http://site:12/34@proxy", "http://site:12?34@proxy", "http://site:a@b#c@proxy"})
    EXPECT_THROW(Route::Proxy::of(url, "proxy-url"), base::Error) << url;
  EXPECT_EQ(Route::Proxy::of("http://site:12%2F%40@proxy", "proxy-url").password, "12/@");
}

}  // namespace
}  // namespace net
