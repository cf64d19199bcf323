#include "net/connection.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/metrics.hpp"
#include "tests/support/scripted_server.hpp"
#include "tests/support/turning.hpp"

namespace net {
namespace {

using namespace std::chrono_literals;

// A connection whose only exchange is a watch that stays quiet.
struct QuietWatch {
  QuietWatch(support::Fault fault, base::Duration slow_heartbeat)
      : server({with_fault(support::open_stream({}), fault)}, support::Http::v2),
        connection(std::make_shared<Connection>(route, Traffic{bytes, bytes}, slow_heartbeat)) {
    base::spawn(Connection::run(connection, {.server = make_tls_context(endpoint, {})}));
    if (!support::turn_until([&] { return connection->has_room(); })) base::fail("it does not open");
    connection->start(watch);
    EXPECT_TRUE(support::turn_until([&] { return watch.has_headers(); }));
    heard = connection->socket().last_heard();
  }

  void close() {
    connection->close("the test is over");
    connection->detach(watch);
  }

  const support::ScriptedServer server;
  const Endpoint endpoint{.url = server.url(), .skip_verification = true};
  const Route route = Route::of(endpoint);
  prometheus::Counter& bytes = base::metrics::counter("test_bytes_total", "");
  const std::shared_ptr<Connection> connection;
  const Request request{.path = "/watch", .timeout = 1h, .endless = true};
  const Head head = route.head(request, {});
  Exchange watch{request, head, nullptr};
  base::Clock::time_point heard;
};

TEST(Connection, AQuietOneIsDeadOnlyIfAPingGetsNoAnswer) {
  for (const auto fault : {support::Fault::none, support::Fault::go_deaf}) {
    QuietWatch quiet(fault, 0s);
    quiet.connection->enforce_deadlines(quiet.heard + 30s);
    EXPECT_FALSE(quiet.watch.ended());
    const bool alive = fault == support::Fault::none;
    EXPECT_TRUE(support::turn_until([&] { return !alive || quiet.connection->socket().last_heard() > quiet.heard; }));
    quiet.connection->enforce_deadlines(quiet.heard + 45s);
    EXPECT_EQ(quiet.watch.response().failure, alive ? "" : "the connection is dead: a PING got no answer");
    quiet.close();
  }
}

TEST(Connection, AtASlowHeartbeatItSendsNoPingBetweenTwoAndIsFoundDeadWithinTwo) {
  QuietWatch quiet(support::Fault::go_deaf, 60s);
  for (const auto silence : {30s, 70s, 75s, 89s}) quiet.connection->enforce_deadlines(quiet.heard + silence);
  EXPECT_FALSE(quiet.watch.ended());
  quiet.connection->enforce_deadlines(quiet.heard + 90s);
  EXPECT_TRUE(quiet.watch.ended());
  quiet.close();
}

}  // namespace
}  // namespace net
