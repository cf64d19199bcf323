#include <dlfcn.h>
#include <netdb.h>

#include <atomic>

#include <gmock/gmock.h>

#include "kube/client.hpp"
#include "tests/support/scripted_server.hpp"
#include "tests/support/turning.hpp"

namespace {

std::atomic<bool> uplink_down = false;
std::atomic<int> lookups_waiting = 0;

}  // namespace

// The name server of this test program. Every name under .test is loopback, and those of the hub are beyond the uplink.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int getaddrinfo(const char* name, const char* port, const addrinfo* hints, addrinfo** found) {
  const std::string_view host = name != nullptr ? name : "";
  if (host.ends_with("hub.test") && uplink_down) {
    ++lookups_waiting;
    uplink_down.wait(true);
    --lookups_waiting;
    return EAI_AGAIN;
  }
  const auto real = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
  return real(host.ends_with(".test") ? "127.0.0.1" : name, port, hints, found);
}

namespace kube {
namespace {

class NameServer : public testing::Test {
 protected:
  void TearDown() override {
    uplink_down = false;
    uplink_down.notify_all();
    EXPECT_TRUE(support::turn_until([] { return lookups_waiting == 0; }));
  }

  Reply ask(const std::string& host, base::Duration timeout = std::chrono::seconds(20)) {
    Client client({.url = "http://" + host + server_.url().substr(server_.url().rfind(':'))});
    return base::run(client.send({.path = "/api", .timeout = timeout}));
  }

  support::ScriptedServer server_{std::vector(2, support::answer(200, "here"))};
};

TEST_F(NameServer, SilenceAboutOneNameHoldsUpNoOtherAndCostsOneThread) {
  uplink_down = true;
  for (int i = 0; i < 3; ++i)
    EXPECT_THAT(ask("hub.test", base::Duration(20)).failure, testing::HasSubstr("name server"));
  EXPECT_EQ(ask("member.test").body, "here");
  EXPECT_TRUE(support::turn_until([] { return lookups_waiting == 1; }));
}

TEST_F(NameServer, ItsLastAnswerServesWhileItIsSilent) {
  EXPECT_EQ(ask("known.hub.test").body, "here");
  uplink_down = true;
  EXPECT_EQ(ask("known.hub.test").body, "here");
}

}  // namespace
}  // namespace kube
