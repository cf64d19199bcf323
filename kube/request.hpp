#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "kube/json.hpp"
#include "kube/time.hpp"

namespace kube {

namespace media {
inline constexpr std::string_view kJson = "application/json";
inline constexpr std::string_view kMergePatch = "application/merge-patch+json";
inline constexpr std::string_view kJsonPatch = "application/json-patch+json";
inline constexpr std::string_view kApplyPatch = "application/apply-patch+yaml";
inline constexpr std::string_view kProtobuf = "application/vnd.kubernetes.protobuf";
// As `accept`: only the object's metadata, from a server that can do that.
inline constexpr std::string_view kMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,*/*";
}  // namespace media

struct Request {
  std::string_view method = "GET";
  // With its query, already escaped.
  std::string path;
  std::string body;
  std::string_view content_type = media::kJson;
  std::string_view accept = media::kJson;
  // For the whole exchange; for a stream, the longest silence.
  Duration timeout{30'000};
  // If longer, the silence that a stream is allowed between its headers and its first bytes.
  Duration first_silence{0};
  // Goes ahead of any rate limit, is not retried on 429, and drops every connection to the server if it gets no answer.
  bool heartbeat = false;
  // An ETag from an earlier reply, or empty.
  std::string if_none_match;
};

struct Reply {
  // 0 if no complete answer came.
  int code = 0;
  std::string body;
  // Why no answer came.
  std::string failure;
  std::string etag;
  Duration retry_after{0};
  std::string date;

  [[nodiscard]] std::optional<WallTime> server_time() const { return parse_http_date(date); }
  [[nodiscard]] bool ok() const { return code >= 200 && code < 300; }
  [[nodiscard]] bool unanswered() const { return code == 0; }
  [[nodiscard]] bool not_found() const { return code == 404; }
  // A 404 that names nothing is about the path: the kind is not served there, or a proxy answered.
  [[nodiscard]] bool object_missing() const { return !text(missing(), {"name"}).empty(); }
  // The `details` of a 404, or null.
  [[nodiscard]] Json missing() const;
  [[nodiscard]] bool conflict() const { return code == 409; }
  // The failure, or the server's own explanation.
  [[nodiscard]] std::string problem() const;
  // Throws Error with problem() unless ok().
  void require_ok() const;
  // The object in an ok() reply. Throws Error otherwise.
  [[nodiscard]] Json json() const;
};

// A path in the API. Namespace and name are escaped, and left out when empty. Throws Error for ".", "..", "/" or "%".
std::string api_path(std::string_view api_version, std::string_view plural, std::string_view space = {},
                     std::string_view name = {});

}  // namespace kube
