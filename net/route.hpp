#pragma once

#include <optional>
#include <string>

#include "net/endpoint.hpp"
#include "net/message.hpp"

namespace net {

// An Endpoint's URLs, taken apart.
struct Route {
  struct Hop {
    // Without the brackets of an IPv6 address.
    std::string host;
    std::string port;
    [[nodiscard]] std::string authority() const;
    bool operator==(const Hop&) const = default;
  };

  Hop server;
  bool tls = true;
  // What the server's certificate must be good for.
  std::string tls_name;
  std::string path_prefix;
  // Whole lines: Host, User-Agent and the Endpoint's own.
  std::string headers;
  std::optional<Hop> proxy;
  std::string proxy_authorization;

  // Throws Error, which never shows a password.
  static Route of(const Endpoint& endpoint);

  // The route of a redirect's `location`, which leaves the new path and query in `path`. Throws Error if that is no
  // URL, or would send credentials from TLS into the clear.
  [[nodiscard]] Route redirected(Endpoint endpoint, std::string_view location, std::string& path) const;

  // The bytes to send. Throws Error if a part would break out of its line.
  [[nodiscard]] std::string wire(const Request& request, std::string_view authorization) const;
  [[nodiscard]] std::string tunnel_request() const;
};

}  // namespace net
