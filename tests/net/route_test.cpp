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

}  // namespace
}  // namespace net
