#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/async.hpp"

namespace net {

// How the client proves who it is.
struct Identity {
  // The whole value of the Authorization header, or empty.
  std::string authorization;
  std::string certificate_pem;
  std::string key_pem;

  bool operator==(const Identity&) const = default;
};

// Where identities come from: fixed text, files that get replaced, or a plugin.
class Credentials {
 public:
  virtual ~Credentials() = default;
  // Asked before every request, so it must be cheap. The client reconnects when the certificate changes. Throws Error.
  virtual base::Task<std::shared_ptr<const Identity>> current() = 0;
  // The server turned this identity down: look for a newer one.
  virtual void refused(const Identity& identity) = 0;
};

// A server, and how to reach and trust it.
struct Endpoint {
  // http or https, with an optional path prefix.
  std::string url;
  // Empty: the system's roots.
  std::string authority_pem;
  bool skip_verification = false;
  // Empty: the URL's host.
  std::string tls_server_name;
  // An http://, https:// or socks5:// proxy, with an optional user and password. Empty: a direct connection.
  std::string proxy_url;
  // Sent with every request, as impersonation needs.
  std::vector<std::pair<std::string, std::string>> headers;
  // Null: anonymous.
  std::shared_ptr<Credentials> credentials;
  // On a link that is paid for by the byte, the time between two heartbeats. Whatever else is periodic on the link is
  // stretched to match. Zero: nothing is.
  base::Duration slow_heartbeat{0};
};

}  // namespace net
