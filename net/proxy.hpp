#pragma once

#include <string>
#include <string_view>

// Which proxy leads to a server, by the rules of Go's HTTP client and so of kubectl.
namespace net {

// Whether a NO_PROXY list covers this host: by `*`, domain, address or CIDR range, each with an optional port.
// Loopback is always covered.
bool bypasses_proxy(std::string_view host, std::string_view port, std::string_view no_proxy);

// From HTTPS_PROXY or HTTP_PROXY and NO_PROXY, in upper or lower case. Empty: a direct connection.
std::string proxy_from_environment(std::string_view server_url);

// The URL less any user and password, even one whose special characters are not escaped.
std::string without_credentials(std::string_view url);

}  // namespace net
