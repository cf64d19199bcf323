#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "net/message.hpp"

namespace kube {

namespace media {
inline constexpr std::string_view kJson = "application/json";
inline constexpr std::string_view kMergePatch = "application/merge-patch+json";
inline constexpr std::string_view kApplyPatch = "application/apply-patch+yaml";
inline constexpr std::string_view kProtobuf = "application/vnd.kubernetes.protobuf";
// As `accept`: only the object's metadata, from a server that can do that.
inline constexpr std::string_view kMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,*/*";
inline constexpr std::string_view kMetadataList =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,*/*";
inline constexpr std::string_view kProtobufMetadata =
    "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/"
    "vnd.kubernetes.protobuf";
}  // namespace media

using net::Request;

struct Reply {
  // 0 if no complete answer came.
  int code = 0;
  std::string body;
  // Why no answer came.
  std::string failure;
  std::string etag;
  base::Duration retry_after{0};
  std::string date;
  // Where a redirect points.
  std::string location;
  // The texts of the server's `Warning` headers, such as the unknown fields that it dropped.
  std::vector<std::string> warnings;
  // A 404 without a Status, for a path that the server's discovery does not list either.
  bool unserved = false;
  // As in net::Response.
  bool cut_short = false;

  static Reply of(net::Response response);
  [[nodiscard]] std::optional<base::WallTime> server_time() const { return base::parse_http_date(date); }
  [[nodiscard]] bool ok() const { return code >= 200 && code < 300; }
  [[nodiscard]] bool unanswered() const { return code == 0; }
  // The Kubernetes Status of a refusal. Null for any other body, which may come from a proxy or a load balancer.
  [[nodiscard]] base::Json status() const;
  // Each of these is true only on the API server's own word.
  [[nodiscard]] bool forbidden() const { return code == 403 && !status().is_null(); }
  [[nodiscard]] bool not_found() const { return code == 404 && (unserved || !status().is_null()); }
  // A 404 that names nothing is about the path: the kind is not served there.
  [[nodiscard]] bool object_missing() const {
    return code == 404 && !base::text(status(), {"details", "name"}).empty();
  }
  // Another write came first, so reading again helps. It does not help with a webhook's 409 or a field manager's.
  [[nodiscard]] bool lost_race() const;
  // The failure, or the server's own explanation.
  [[nodiscard]] std::string problem() const;
  [[nodiscard]] base::Error error() const;
  // Throws error() unless ok().
  void require_ok() const;
  // The object in an ok() reply. Throws Error otherwise.
  [[nodiscard]] base::Json json() const;
};

// The texts with code 299 in the value of one `Warning` header. What follows a malformed entry is dropped.
std::vector<std::string> parse_warnings(std::string_view header);

// A path in the API. Namespace and name are escaped, and left out when empty. Throws Error for ".", "..", "/" or "%".
std::string api_path(std::string_view api_version, std::string_view plural, std::string_view ns = {},
                     std::string_view name = {});
inline std::string lease_path(std::string_view ns, std::string_view name = {}) {
  return api_path("coordination.k8s.io/v1", "leases", ns, name);
}

}  // namespace kube
