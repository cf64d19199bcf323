#include "kube/intermediary.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "kube/protobuf.hpp"

namespace kube {

bool is_api_path(std::string_view path) { return path.starts_with("/api/") || path.starts_with("/apis/"); }

bool looks_like_an_object(std::string_view body) {
  const auto has = [body](std::string_view key) { return body.find(key) != std::string_view::npos; };
  const auto first = body.find_first_not_of(" \t\r\n");
  return is_protobuf(body) || (first != std::string_view::npos && body[first] == '{' &&
                               (has(R"("kind")") || has(R"("metadata")") || has(R"("groupVersion")")));
}

bool is_bare_404(const Reply& reply) {
  return reply.code == 404 && !is_protobuf(reply.body) && reply.status().is_null();
}

std::optional<GroupPath> GroupPath::of(const Request& request) {
  const auto steps = base::split(std::string_view(request.path).substr(0, request.path.find('?')), '/');
  if (steps.size() < 3 || steps[0] != "apis") return std::nullopt;
  const bool namespaced = steps.size() > 5 && steps[3] == "namespaces";
  const std::size_t at = namespaced ? 5 : 3;
  return GroupPath{.api_version = steps[1] + "/" + steps[2],
                   .plural = at < steps.size() ? steps[at] : "",
                   .in_namespace = namespaced,
                   .whole_collection = request.method == "GET" && at + 1 == steps.size()};
}

bool GroupPath::ruled_out_by(const base::Json& list) const {
  if (plural.empty() || base::text(list, {"groupVersion"}) != api_version) return false;
  // A CRD that was recreated with the other scope has its name, but not its paths.
  return std::ranges::none_of(base::items(list, {"resources"}), [this](const base::Json& each) {
    return base::text(each, {"name"}) == plural &&
           (base::flag(each, {"namespaced"}) ? in_namespace || whole_collection : !in_namespace);
  });
}

}  // namespace kube
