#include "kube/intermediary.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kube {
namespace {

using base::Json;

bool is_protobuf(std::string_view body) { return body.starts_with(std::string_view("k8s\0", 4)); }

}  // namespace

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
  GroupPath asked;
  asked.api_version_ = steps[1] + "/" + steps[2];
  asked.in_namespace_ = steps.size() > 5 && steps[3] == "namespaces";
  const std::size_t plural = asked.in_namespace_ ? 5 : 3;
  if (plural < steps.size()) asked.plural_ = steps[plural];
  asked.whole_collection_ = request.method == "GET" && plural + 1 == steps.size();
  return asked;
}

bool GroupPath::version_listed_in(const Json& index) const {
  return std::ranges::any_of(base::items(index, {"groups"}), [this](const Json& group) {
    return std::ranges::any_of(base::items(group, {"versions"}),
                               [this](const Json& each) { return base::text(each, {"groupVersion"}) == api_version_; });
  });
}

bool GroupPath::ruled_out_by(const Json& list) const {
  if (plural_.empty() || base::text(list, {"groupVersion"}) != api_version_) return false;
  // A CRD that was made again with the other scope has its name, but not its paths.
  return std::ranges::none_of(base::items(list, {"resources"}), [this](const Json& each) {
    return base::text(each, {"name"}) == plural_ &&
           (base::flag(each, {"namespaced"}) ? in_namespace_ || whole_collection_ : !in_namespace_);
  });
}

}  // namespace kube
