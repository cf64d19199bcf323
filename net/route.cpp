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

void add_header(Fields& fields, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  if (has_control_character(name) || has_control_character(value)) {
    base::fail("the {} header would hold a line break or another control character", base::printable(name));
  }
  fields.emplace_back(name, value);
}

boost::urls::url_view parse_web_url(std::string_view text, std::string_view what) {
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->encoded_host().empty() ||
      (url->scheme_id() != boost::urls::scheme::https && url->scheme_id() != boost::urls::scheme::http)) {
    base::fail("the {} is not a URL of the form http[s]://host[:port]", what);
  }
  return *url;
}

Route::Hop hop_to(const boost::urls::url_view& url, const char* usual_port) {
  Route::Hop hop{.host = url.host_address(), .port = url.port().empty() ? usual_port : std::string(url.port())};
  if (has_control_character(hop.host)) base::fail("a host's name holds a control character");
  return hop;
}

}  // namespace

std::string Route::Hop::authority() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + port;
}

Route::Proxy Route::Proxy::of(std::string_view url, std::string_view what) {
  const auto parts = boost::urls::parse_uri(url);
  const std::string scheme = parts ? base::lower(parts->scheme()) : "";
  // In Go the two are the same: the proxy looks the name up.
  const bool socks = scheme == "socks5" || scheme == "socks5h";
  // An @ after the host means that a / in the password was not escaped. The "host" that logs name would be a part of
  // it.
  if ((!socks && scheme != "http" && scheme != "https") || parts->encoded_host().empty() ||
      std::ranges::count(url, '@') > (parts->has_userinfo() ? 1 : 0))
    base::fail("{} must be an http://, https:// or socks5:// URL, with special characters of a password escaped", what);
  const bool tls = scheme == "https";
  const Kind kind = socks ? Kind::socks5 : (tls ? Kind::https : Kind::http);
  return {kind, hop_to(*parts, socks ? "1080" : (tls ? "443" : "80")), parts->has_userinfo(), parts->user(),
          parts->password()};
}

Route Route::of(const Endpoint& endpoint) {
  const auto url = parse_web_url(endpoint.url, "server's address");
  const bool tls = url.scheme_id() == boost::urls::scheme::https;
  Route route{.server = hop_to(url, tls ? "443" : "80"), .tls = tls};
  route.tls_name = endpoint.tls_server_name.empty() ? route.server.host : endpoint.tls_server_name;
  route.path_prefix = std::string(url.encoded_path());
  route.path_prefix.erase(route.path_prefix.find_last_not_of('/') + 1);
  route.authority = std::string(url.encoded_host_and_port());
  add_header(route.fields, "User-Agent", "worksync");
  add_header(route.fields, "Accept-Encoding", "gzip");
  for (const auto& [name, value] : endpoint.headers) add_header(route.fields, name, value);
  if (!endpoint.proxy_url.empty()) route.proxy = Proxy::of(endpoint.proxy_url, "the proxy's address");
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

Head Route::head(const Request& request, std::string_view authorization) const {
  if (has_control_character(request.path) || request.path.find(' ') != std::string::npos) {
    base::fail("the request's path holds a space or a control character");
  }
  Head head{.authority = authority, .target = path_prefix + request.path};
  head.fields.reserve(fields.size() + 5);
  head.fields = fields;
  add_header(head.fields, "Authorization", authorization);
  add_header(head.fields, "Accept", request.accept);
  add_header(head.fields, "If-None-Match", request.if_none_match);
  if (request.method != "GET") {
    add_header(head.fields, "Content-Type", request.content_type);
    add_header(head.fields, "Content-Length", std::to_string(request.body.size()));
  }
  return head;
}

}  // namespace net
