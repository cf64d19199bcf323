#include "net/connection.hpp"

#include <gmock/gmock.h>

#include "base/metrics.hpp"
#include "tests/support/scripted_server.hpp"
#include "tests/support/turning.hpp"

namespace net {
namespace {

using namespace std::chrono_literals;

TEST(Connection, AQuietOneIsDeadOnlyIfAPingGetsNoAnswer) {
  for (const auto fault : {support::Fault::none, support::Fault::go_deaf}) {
    const support::ScriptedServer server({with_fault(support::open_stream({}), fault)}, support::Http::v2);
    const Endpoint endpoint{.url = server.url(), .skip_verification = true};
    const Route route = Route::of(endpoint);
    auto& bytes = base::metrics::counter("test_bytes_total", "");
    const auto connection = std::make_shared<Connection>(route, Traffic{bytes, bytes}, 0s);
    base::spawn(Connection::run(connection, {.server = make_tls_context(endpoint, {})}));
    ASSERT_TRUE(support::turn_until([&] { return connection->has_room(); }));
    const Request request{.path = "/watch", .timeout = 1h, .endless = true};
    const Head head = route.head(request, {});
    Exchange watch(request, head, nullptr);
    connection->start(watch);
    ASSERT_TRUE(support::turn_until([&] { return watch.has_headers(); }));

    const auto heard = connection->socket().last_heard();
    connection->enforce_deadlines(heard + 30s);
    EXPECT_FALSE(watch.ended());
    const bool alive = fault == support::Fault::none;
    ASSERT_TRUE(support::turn_until([&] { return !alive || connection->socket().last_heard() > heard; }));
    connection->enforce_deadlines(heard + 45s);
    EXPECT_EQ(watch.response().failure, alive ? "" : "the connection is dead: a PING got no answer");
    connection->close("the test is over");
    connection->detach(watch);
  }
}

TEST(Connection, AtASlowHeartbeatItSendsNoPingBetweenTwoAndIsFoundDeadWithinTwo) {
  const support::ScriptedServer server({with_fault(support::open_stream({}), support::Fault::go_deaf)},
                                       support::Http::v2);
  const Endpoint endpoint{.url = server.url(), .skip_verification = true};
  const Route route = Route::of(endpoint);
  auto& bytes = base::metrics::counter("test_bytes_total", "");
  const auto connection = std::make_shared<Connection>(route, Traffic{bytes, bytes}, 60s);
  base::spawn(Connection::run(connection, {.server = make_tls_context(endpoint, {})}));
  ASSERT_TRUE(support::turn_until([&] { return connection->has_room(); }));
  const Request request{.path = "/watch", .timeout = 1h, .endless = true};
  const Head head = route.head(request, {});
  Exchange watch(request, head, nullptr);
  connection->start(watch);
  ASSERT_TRUE(support::turn_until([&] { return watch.has_headers(); }));

  const auto heard = connection->socket().last_heard();
  for (const auto silence : {30s, 70s, 75s, 89s}) connection->enforce_deadlines(heard + silence);
  EXPECT_FALSE(watch.ended());
  connection->enforce_deadlines(heard + 90s);
  EXPECT_TRUE(watch.ended());
  connection->detach(watch);
}

}  // namespace
}  // namespace net
