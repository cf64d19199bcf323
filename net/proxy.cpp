#include "net/proxy.hpp"

#include <algorithm>
#include <charconv>

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <boost/url/parse.hpp>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace net {
namespace {

namespace ip = boost::asio::ip;

// IPv4 is mapped into IPv6, so that one comparison serves both.
std::optional<ip::address_v6> as_address(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  boost::system::error_code error;
  const ip::address address = ip::make_address(std::string(text), error);
  if (error) return std::nullopt;
  return address.is_v4() ? ip::make_address_v6(ip::v4_mapped, address.to_v4()) : address.to_v6();
}

bool lies_in_range(const ip::address_v6& address, std::string_view range) {
  const auto slash = range.find('/');
  const auto network = as_address(range.substr(0, slash));
  unsigned short bits = 0;
  if (!network || std::from_chars(range.begin() + slash + 1, range.end(), bits).ec != std::errc()) return false;
  if (network->is_v4_mapped() != address.is_v4_mapped() || bits > (network->is_v4_mapped() ? 32 : 128)) return false;
  if (network->is_v4_mapped()) bits += 96;
  return ip::network_v6(address, bits).network() == ip::network_v6(*network, bits).network();
}

bool entry_covers(std::string_view entry, std::string_view host, std::string_view port) {
  if (entry == "*") return true;
  const auto address = as_address(host);
  if (entry.find('/') != std::string_view::npos) return address && lies_in_range(*address, entry);
  if (const auto colon = entry.rfind(':'); colon != std::string_view::npos && !as_address(entry)) {
    if (entry.substr(colon + 1) != port) return false;
    entry = entry.substr(0, colon);
  }
  if (address) return address == as_address(entry);
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  if (entry.starts_with('.')) return host.ends_with(entry);
  return host == entry || host.ends_with("." + std::string(entry));
}

std::string variable_in_either_case(const std::string& name) {
  const std::string value = base::environment(name.c_str());
  return value.empty() ? base::environment(base::lower(name).c_str()) : value;
}

}  // namespace

bool bypasses_proxy(std::string_view host, std::string_view port, std::string_view no_proxy) {
  const std::string name = base::lower(host);
  const auto entries = base::split(base::lower(no_proxy) + ",127.0.0.0/8,::1", ',');
  return name == "localhost" ||
         std::ranges::any_of(entries, [&](const std::string& entry) { return entry_covers(entry, name, port); });
}

std::string proxy_from_environment(std::string_view server_url) {
  const auto url = boost::urls::parse_uri(server_url);
  if (!url) return {};
  const bool secure = url->scheme_id() == boost::urls::scheme::https;
  const std::string proxy = variable_in_either_case(secure ? "HTTPS_PROXY" : "HTTP_PROXY");
  const std::string_view usual_port = secure ? "443" : "80";
  const std::string_view port = url->has_port() ? std::string_view(url->port()) : usual_port;
  if (proxy.empty() || bypasses_proxy(url->host(), port, variable_in_either_case("NO_PROXY"))) return {};
  return proxy.find("://") == std::string::npos ? "http://" + proxy : proxy;
}

std::string without_credentials(std::string_view url) {
  const auto at = url.rfind('@');
  if (at == std::string_view::npos) return std::string(url);
  const auto scheme_end = url.substr(0, at).find("://");
  return std::string(url.substr(0, scheme_end == std::string_view::npos ? 0 : scheme_end + 3))
      .append(url.substr(at + 1));
}

}  // namespace net
