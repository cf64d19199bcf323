#pragma once

#include <gmock/gmock.h>

#include "kube/client.hpp"
#include "tests/support/scripted_server.hpp"

namespace kube {

using OverHttp = testing::TestWithParam<support::Http>;

inline const auto kBothProtocols = testing::Values(support::Http::v1, support::Http::v2);

// A client and its scripted server, which speaks the running test's protocol unless told otherwise.
struct Conversation {
  explicit Conversation(std::vector<support::Answer> script, support::Http http = OverHttp::GetParam(),
                        unsigned most_streams = 100)
      : server(std::move(script), http, most_streams), client({.url = server.url(), .skip_verification = true}) {}

  Reply get() { return base::run(client.get("/api")); }
  // A heartbeat is never retried, so its reply shows what the server said.
  Reply heartbeat(base::Duration timeout = std::chrono::seconds(30)) {
    return base::run(client.send({.path = "/api", .timeout = timeout, .heartbeat = true}));
  }

  [[nodiscard]] std::vector<std::size_t> connections() const {
    std::vector<std::size_t> used;
    std::ranges::transform(server.heard(), std::back_inserter(used), &support::ScriptedServer::Heard::connection);
    return used;
  }

  support::ScriptedServer server;
  Client client;
};

inline base::Task<> stream_into(Client& client, Interrupt* interrupt, std::string& body, std::optional<Reply>& ended) {
  Request request{.path = "/stream", .endless = true};
  const BodySink sink = [&body](std::string_view piece) { body += piece; };
  ended = co_await client.stream(std::move(request), sink, interrupt);
}

}  // namespace kube
