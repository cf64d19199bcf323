#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "net/endpoint.hpp"
#include "net/message.hpp"

namespace net {

using Fields = std::vector<std::pair<std::string, std::string>>;

// What goes before a request's body, in either version of HTTP.
struct Head {
  std::string authority;
  std::string target;
  Fields fields;
};

// An Endpoint's URLs, taken apart.
struct Route {
  struct Hop {
    // Without the brackets of an IPv6 address.
    std::string host;
    std::string port;
    [[nodiscard]] std::string authority() const;
    bool operator==(const Hop&) const = default;
  };

  struct Proxy {
    enum class Kind : std::uint8_t { http, https, socks5 };
    Kind kind = Kind::http;
    Hop hop;
    bool has_credentials = false;
    std::string user;
    std::string password;

    // Throws Error, which calls the URL `what` and never quotes it.
    static Proxy of(std::string_view url, std::string_view what);
  };

  Hop server;
  bool tls = true;
  // What the server's certificate must be good for.
  std::string tls_name;
  std::string path_prefix;
  // As the URL has it.
  std::string authority;
  // Sent with every request.
  Fields fields;
  std::optional<Proxy> proxy;

  // Throws Error, which never shows a password.
  static Route of(const Endpoint& endpoint);

  // The route of a redirect's `location`, which leaves the new path and query in `path`. Throws Error if that is no
  // URL, or would send credentials from TLS into the clear.
  [[nodiscard]] Route redirected(Endpoint endpoint, std::string_view location, std::string& path) const;

  // Throws Error if a part would break out of its line.
  [[nodiscard]] Head head(const Request& request, std::string_view authorization) const;
};

}  // namespace net
