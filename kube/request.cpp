#include "kube/request.hpp"

#include "kube/error.hpp"
#include "kube/text.hpp"

namespace kube {
namespace {

void append_segment(std::string& path, std::string_view segment) {
  // Servers and proxies decode and then tidy a path, so escaping would not keep these inside their segment.
  if (segment.empty() || segment == "." || segment == ".." || segment.find_first_of("/%") != std::string_view::npos) {
    fail(R"("{}" is not a valid name: it may not be empty, "." or "..", nor hold "/" or "%")", shortened(segment, 300));
  }
  path.append(1, '/').append(url_escape(segment));
}

}  // namespace

std::string Reply::problem() const {
  if (unanswered()) return failure;
  try {
    const Json status = parse_json(body);
    if (const auto message = text(status, {"message"}); !message.empty()) return shortened(message, 8192);
  } catch (const Error&) {
    // A proxy's page is not shown: it may quote the request, credentials and all.
    return fmt::format("HTTP status {}, and the reply is not JSON", code);
  }
  return fmt::format("HTTP status {}", code);
}

Json Reply::missing() const {
  try {
    return not_found() ? at(parse_json(body), {"details"}) : Json();
  } catch (const Error&) {
    return nullptr;
  }
}

void Reply::require_ok() const {
  if (!ok()) throw Error(problem());
}

Json Reply::json() const {
  require_ok();
  Json object = parse_json(body);
  if (!object.is_object()) fail("the server's reply is not a JSON object");
  return object;
}

std::string api_path(std::string_view api_version, std::string_view plural, std::string_view space,
                     std::string_view name) {
  const auto slash = api_version.find('/');
  std::string path = slash == std::string_view::npos ? "/api" : "/apis";
  if (slash != std::string_view::npos) append_segment(path, api_version.substr(0, slash));
  append_segment(path, api_version.substr(slash + 1));
  if (!space.empty()) append_segment(path += "/namespaces", space);
  // Without a plural this is where the API version lists its resources.
  if (!plural.empty()) append_segment(path, plural);
  if (!name.empty()) append_segment(path, name);
  return path;
}

}  // namespace kube
