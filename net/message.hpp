#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"

namespace net {

struct Request {
  std::string_view method = "GET";
  // With its query, already escaped.
  std::string path;
  std::string body;
  std::string_view content_type = "application/json";
  std::string_view accept = "application/json";
  // For the whole exchange; for a stream, the longest silence.
  base::Duration timeout{30'000};
  // If longer, the silence that a stream is allowed between its headers and its first bytes.
  base::Duration first_silence{0};
  // Goes ahead of any rate limit, is not retried on 429, and drops every connection to the server if it gets no answer.
  bool heartbeat = false;
  // An ETag from an earlier reply, or empty.
  std::string if_none_match;
};

struct Response {
  // 0 if no complete answer came, and `failure` then says why.
  int code = 0;
  std::string body, failure;
  // The few headers that matter.
  std::string etag, date, location;
  base::Duration retry_after{0};
  std::vector<std::string> warnings;

  [[nodiscard]] bool ok() const { return code >= 200 && code < 300; }
};

}  // namespace net
