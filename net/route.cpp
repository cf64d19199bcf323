#include "net/route.hpp"

#include <algorithm>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace net {
namespace {

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char each) { return each < 0x20 || each == 0x7f; });
}

void add_header(std::string& lines, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  if (has_control_character(name) || has_control_character(value)) {
    base::fail("the {} header would hold a line break or another control character", base::printable(name));
  }
  lines.append(name).append(": ").append(value).append("\r\n");
}

boost::urls::url_view parse_web_url(std::string_view text, std::string_view what) {
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->encoded_host().empty() ||
      (url->scheme_id() != boost::urls::scheme::https && url->scheme_id() != boost::urls::scheme::http)) {
    base::fail("the {} is not a URL of the form http[s]://host[:port]", what);
  }
  return *url;
}

Route::Hop hop_to(const boost::urls::url_view& url) {
  const char* usual_port = url.scheme_id() == boost::urls::scheme::https ? "443" : "80";
  return {.host = url.host_address(), .port = url.port().empty() ? usual_port : std::string(url.port())};
}

}  // namespace

std::string Route::Hop::authority() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + port;
}

Route Route::of(const Endpoint& endpoint) {
  const auto url = parse_web_url(endpoint.url, "server's address");
  Route route{.server = hop_to(url), .tls = url.scheme_id() == boost::urls::scheme::https};
  route.tls_name = endpoint.tls_server_name.empty() ? route.server.host : endpoint.tls_server_name;
  route.path_prefix = std::string(url.encoded_path());
  route.path_prefix.erase(route.path_prefix.find_last_not_of('/') + 1);
  add_header(route.headers, "Host", std::string(url.encoded_host_and_port()));
  add_header(route.headers, "User-Agent", "worksync");
  for (const auto& [name, value] : endpoint.headers) add_header(route.headers, name, value);

  if (!endpoint.proxy_url.empty()) {
    const auto proxy = parse_web_url(endpoint.proxy_url, "proxy's address");
    if (proxy.scheme_id() != boost::urls::scheme::http)
      base::fail("only an http:// proxy that takes CONNECT is supported");
    route.proxy = hop_to(proxy);
    if (proxy.has_userinfo())
      route.proxy_authorization = "Basic " + base::to_base64(proxy.user() + ":" + proxy.password());
  }
  return route;
}

Route Route::redirected(Endpoint endpoint, std::string_view location, std::string& path) const {
  const std::string asked = fmt::format("{}://{}{}{}", tls ? "https" : "http", server.authority(), path_prefix, path);
  const auto reference = boost::urls::parse_uri_reference(location);
  boost::urls::url target;
  if (!reference || !boost::urls::resolve(parse_web_url(asked, "request's address"), *reference, target)) {
    base::fail("the server redirects to something that is not a URL");
  }
  endpoint.url = fmt::format("{}://{}", std::string(target.scheme()), std::string(target.encoded_host_and_port()));
  Route next = of(endpoint);
  if (tls && !next.tls) base::fail("the server redirects to {}, which is not encrypted", endpoint.url);
  path = target.encoded_path().empty() ? "/" : std::string(target.encoded_path());
  if (target.has_query()) path += "?" + std::string(target.encoded_query());
  return next;
}

std::string Route::wire(const Request& request, std::string_view authorization) const {
  if (has_control_character(request.path) || request.path.find(' ') != std::string::npos) {
    base::fail("the request's path holds a space or a control character");
  }
  std::string bytes;
  bytes.reserve(512 + request.path.size() + authorization.size() + request.body.size());
  bytes.append(request.method).append(" ").append(path_prefix).append(request.path).append(" HTTP/1.1\r\n");
  bytes += headers;
  add_header(bytes, "Authorization", authorization);
  add_header(bytes, "Accept", request.accept);
  add_header(bytes, "If-None-Match", request.if_none_match);
  if (request.method == "GET") {
    add_header(bytes, "Accept-Encoding", "gzip");
  } else {
    add_header(bytes, "Content-Type", request.content_type);
    add_header(bytes, "Content-Length", std::to_string(request.body.size()));
  }
  bytes.append("\r\n").append(request.body);
  return bytes;
}

std::string Route::tunnel_request() const {
  std::string bytes = "CONNECT " + server.authority() + " HTTP/1.1\r\n";
  add_header(bytes, "Host", server.authority());
  add_header(bytes, "Proxy-Authorization", proxy_authorization);
  return bytes + "\r\n";
}

}  // namespace net
