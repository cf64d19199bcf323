#include "net/exchange.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace net {
namespace {

base::Duration delay_asked_for(std::string_view retry_after, std::string_view date) {
  if (retry_after.empty()) return {};
  unsigned seconds = 0;
  std::from_chars(retry_after.begin(), retry_after.end(), seconds);
  base::Duration delay = std::chrono::seconds(seconds);
  if (const auto when = base::parse_http_date(retry_after), now = base::parse_http_date(date); when && now)
    delay = std::chrono::duration_cast<base::Duration>(*when - *now);
  // One mistaken header must not silence the agent for days.
  return std::clamp<base::Duration>(delay, base::Duration(0), std::chrono::minutes(5));
}

}  // namespace

void Exchange::take_header(std::string_view name, std::string_view value) {
  header_bytes_ += name.size() + value.size();
  if (header_bytes_ > kMaxHeaderBytes)
    fail(fmt::format("the reply's headers are larger than the limit of {} KiB", kMaxHeaderBytes >> 10));
  if (ended() || has_headers_) return;
  if (name == "content-encoding" && value == "gzip") gunzip_.emplace();
  if (name == "etag") response_.etag = value;
  if (name == "date") response_.date = value;
  if (name == "location") response_.location = value;
  if (name == "warning") response_.warnings.emplace_back(value);
  if (name == "retry-after") retry_after_ = value;
}

void Exchange::end_headers() {
  if (ended() || std::exchange(has_headers_, true)) return;
  note_progress();
  response_.retry_after = delay_asked_for(retry_after_, response_.date);
  if (!response_.ok()) sink_ = nullptr;
  deliver({});
}

void Exchange::take_body(std::string_view piece) {
  if (ended() || piece.empty()) return;
  note_progress();
  has_body_ = true;
  if (!gunzip_) return deliver(piece);
  try {
    gunzip_->feed(piece, [this](std::string_view plain) { deliver(plain); });
  } catch (const base::Error& error) {
    fail(error.what());
  }
}

void Exchange::deliver(std::string_view piece) {
  if (ended()) return;
  try {
    if (sink_ != nullptr) return (*sink_)(piece);
    if (response_.body.size() + piece.size() > base::kMaxObjectBytes)
      base::fail("the reply is larger than the limit of {} MiB", base::kMaxObjectBytes >> 20);
    response_.body += piece;
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

void Exchange::finish() {
  if (gunzip_ && has_body_ && !gunzip_->finished()) fail("the reply's gzip stream is cut short");
  if (response_.code == 0) fail("the reply has no status");
  if (!ended()) end(Outcome::answered);
}

void Exchange::fail(std::string reason, Outcome outcome) {
  if (ended()) return;
  response_ = {.failure = std::move(reason), .cut_short = outcome == Outcome::cut_short};
  end(outcome);
}

void Exchange::end(Outcome outcome) {
  outcome_ = outcome;
  if (on_end) on_end();
}

base::Clock::time_point Exchange::deadline() const {
  const bool before_first_bytes = has_headers_ && !has_body_ && response_.ok();
  return moved_at_ + (before_first_bytes ? std::max(request_.timeout, request_.first_silence) : request_.timeout);
}

}  // namespace net
