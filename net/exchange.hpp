#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/gunzip.hpp"
#include "net/message.hpp"
#include "net/route.hpp"

namespace net {

inline constexpr std::size_t kMaxHeaderBytes = 256 << 10;

// One request on one connection, and the response that either protocol builds for it. Nothing here throws, and all
// that comes after its end is ignored.
class Exchange {
 public:
  enum class Outcome : std::uint8_t {
    pending,
    answered,
    failed,
    timed_out,
    cut_short,
    // The server says that it has not acted on the request.
    refused,
    // The connection ended before any of the answer came.
    lost,
  };

  // With a sink, a successful answer's body goes there instead of into the Response.
  Exchange(const Request& request, const Head& head, const BodySink* sink)
      : request_(request), head_(head), sink_(sink), streamed_(sink != nullptr) {}

  void take_status(int code) { response_.code = code; }
  // The name is in lower case.
  void take_header(std::string_view name, std::string_view value);
  void end_headers();
  void take_body(std::string_view piece);
  void finish();
  void fail(std::string reason, Outcome outcome = Outcome::failed);
  // The silence that it is allowed starts anew.
  void note_progress() { moved_at_ = base::Clock::now(); }

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] const Head& head() const { return head_; }
  [[nodiscard]] Response& response() { return response_; }
  [[nodiscard]] Outcome outcome() const { return outcome_; }
  [[nodiscard]] bool ended() const { return outcome_ != Outcome::pending; }
  [[nodiscard]] bool streamed() const { return streamed_; }
  [[nodiscard]] bool has_headers() const { return has_headers_; }
  // An API server compresses only what is larger than 128 KiB.
  [[nodiscard]] bool bulk() const { return request_.bulk || gunzip_.has_value(); }
  [[nodiscard]] base::Clock::time_point deadline() const;

  std::function<void()> on_end;

 private:
  void deliver(std::string_view piece);
  void end(Outcome outcome);

  const Request& request_;
  const Head& head_;
  const BodySink* sink_;
  bool streamed_;
  Response response_;
  Outcome outcome_ = Outcome::pending;
  std::optional<base::Gunzip> gunzip_;
  std::string retry_after_;
  std::size_t header_bytes_ = 0;
  bool has_headers_ = false;
  bool has_body_ = false;
  base::Clock::time_point moved_at_ = base::Clock::now();
};

}  // namespace net
