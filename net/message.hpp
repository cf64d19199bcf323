#pragma once

#include <functional>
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
  // The longest silence. A transfer that moves, or waits for its turn on the link, may take any time.
  base::Duration timeout{30'000};
  // If longer, the silence that is allowed between the reply's headers and its first bytes.
  base::Duration first_silence{0};
  // Goes ahead of any rate limit and of bulk, and is not retried on 429. If the server then says nothing at all, every
  // connection to it is dropped.
  bool heartbeat = false;
  // The reply has no end, as that of a watch, so nothing may wait for it to finish.
  bool endless = false;
  // The reply is known to be large, so others go first.
  bool bulk = false;
  // Waiting for its turn on the link counts as silence, and ends it as cut short.
  bool gives_way = false;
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
  // The failure is not this request's own: the server cannot be reached.
  bool unreachable = false;
  // The reply had begun when the server reset it or it gave way. The connection is sound.
  bool cut_short = false;

  [[nodiscard]] bool ok() const { return code >= 200 && code < 300; }
};

// Gets an empty piece when a successful answer begins, then each piece of its body. An Error from it ends the stream.
using BodySink = std::function<void(std::string_view)>;

// Ends a request from outside.
class Interrupt {
 public:
  void trigger() {
    triggered_ = true;
    if (action_) action_();
  }
  void reset() { triggered_ = false; }
  [[nodiscard]] bool triggered() const { return triggered_; }
  void on_trigger(std::function<void()> action) { action_ = std::move(action); }

 private:
  bool triggered_ = false;
  std::function<void()> action_;
};

}  // namespace net
