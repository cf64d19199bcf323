#include "kube/request.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/protobuf.hpp"

namespace kube {
namespace {

using base::Json;

void append_segment(std::string& path, std::string_view segment) {
  // Servers and proxies decode and then tidy a path, so escaping would not keep these inside their segment.
  if (segment.empty() || segment == "." || segment == ".." || segment.find_first_of("/%") != std::string_view::npos) {
    base::fail(R"("{}" is not a valid name: it may not be empty, "." or "..", nor hold "/" or "%")",
               base::shortened(segment, 300));
  }
  path.append(1, '/').append(base::url_escape(segment));
}

// Takes a quoted string off the front of `rest`.
std::optional<std::string> take_quoted(std::string_view& rest) {
  if (!rest.starts_with('"')) return std::nullopt;
  std::string unquoted;
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == '"') {
      rest.remove_prefix(i + 1);
      return unquoted;
    }
    if (rest[i] == '\\' && i + 1 < rest.size()) ++i;
    unquoted += rest[i];
  }
  return std::nullopt;
}

// A server prints the whole of an invalid structure, such as a Job's Pod template, before it says what is wrong with
// it.
std::string without_long_values(std::string_view message) {
  constexpr std::size_t kLongestValue = 200;
  std::string kept;
  std::size_t opened_at = 0;
  int depth = 0;
  while (!message.empty()) {
    const std::string_view rest = message;
    if (!take_quoted(message)) message.remove_prefix(1);
    if (rest.front() == '{' && depth++ == 0) opened_at = kept.size();
    kept += rest.substr(0, rest.size() - message.size());
    if (rest.front() != '}' || depth == 0) continue;
    --depth;
    if (depth == 0 && kept.size() - opened_at > kLongestValue) kept.replace(opened_at, std::string::npos, "{...}");
  }
  return kept;
}

Json decoded(std::string_view body) {
  return is_protobuf(body) ? status_in_protobuf(body) : base::parse_json_or_null(body);
}

void skip_any(std::string_view& rest, std::string_view these) { base::take_front(rest, rest.find_first_not_of(these)); }

}  // namespace

// Each entry is: code agent "text" ["date"]
std::vector<std::string> parse_warnings(std::string_view header) {
  std::vector<std::string> texts;
  for (skip_any(header, ", \t"); !header.empty(); skip_any(header, ", \t")) {
    const bool kubernetes = header.starts_with("299 ");
    header.remove_prefix(std::min(header.find('"'), header.size()));
    auto warning = take_quoted(header);
    if (!warning) break;
    if (kubernetes) texts.push_back(std::move(*warning));
    skip_any(header, " \t");
    take_quoted(header);
  }
  return texts;
}

Reply Reply::of(net::Response response) {
  Reply reply{response.code,        std::move(response.body), std::move(response.failure), std::move(response.etag),
              response.retry_after, std::move(response.date), std::move(response.location)};
  reply.cut_short = response.cut_short;
  for (const auto& each : response.warnings)
    std::ranges::move(parse_warnings(each), std::back_inserter(reply.warnings));
  return reply;
}

std::string Reply::problem() const {
  if (unanswered()) return failure;
  const Json parsed = decoded(body);
  // A proxy's page is not shown: it may quote the request, credentials and all.
  if (parsed.is_null()) return fmt::format("HTTP status {}, and the reply is not JSON", code);
  const auto message = base::text(parsed, {"message"});
  return message.empty() ? fmt::format("HTTP status {}", code) : base::shortened(without_long_values(message), 8192);
}

Json Reply::status() const {
  const Json parsed = code >= 400 ? decoded(body) : Json();
  return base::text(parsed, {"kind"}) == "Status" ? parsed : Json();
}

bool Reply::lost_race() const {
  if (code != 409) return false;
  const Json refusal = status();
  const auto reason = base::text(refusal, {"reason"});
  const auto message = base::text(refusal, {"message"});
  // A webhook chooses its code, reason and details freely, but the server puts its own words before the message.
  if (reason == "AlreadyExists") return !message.starts_with("admission webhook ");
  return reason == "Conflict" && message.starts_with("Operation cannot be fulfilled on ");
}

base::Error Reply::error() const {
  return {problem(),
          base::Error::Cause{.code = code, .status = status(), .retry_after = retry_after, .warnings = warnings}};
}

void Reply::require_ok() const {
  if (!ok()) throw error();
}

Json Reply::json() const {
  require_ok();
  Json object = base::parse_json(body);
  if (!object.is_object()) base::fail("the server's reply is not a JSON object");
  return object;
}

std::string api_path(std::string_view api_version, std::string_view plural, std::string_view ns,
                     std::string_view name) {
  const auto slash = api_version.find('/');
  std::string path = slash == std::string_view::npos ? "/api" : "/apis";
  if (slash != std::string_view::npos) append_segment(path, api_version.substr(0, slash));
  append_segment(path, api_version.substr(slash + 1));
  if (!ns.empty()) append_segment(path += "/namespaces", ns);
  // Without a plural this is where the API version lists its resources.
  if (!plural.empty()) append_segment(path, plural);
  if (!name.empty()) append_segment(path, name);
  return path;
}

}  // namespace kube
