#include <algorithm>

#include "net/http2.hpp"

namespace net {
namespace {

// Only the streams' windows hold the server back. The connection's would make a heartbeat wait as well.
constexpr std::int64_t kConnectionWindow = 1 << 30;

}  // namespace

std::int64_t Http2::window(std::int32_t id) const {
  return id == 0 ? nghttp2_session_get_local_window_size(session_.get())
                 : nghttp2_session_get_stream_local_window_size(session_.get(), id);
}

void Http2::grant(std::int32_t id, std::int64_t bytes) {
  if (bytes <= 0) return;
  nghttp2_submit_window_update(session_.get(), NGHTTP2_FLAG_NONE, id, static_cast<std::int32_t>(bytes));
  if (Stream* stream = find(id)) join_queue(*stream);
}

// A stream is not silent while what was under way before it is still arriving.
void Http2::join_queue(Stream& stream) {
  stream.active_at = now_;
  stream.exchange->note_progress();
  stream.ahead = 0;
  for (const auto& [id, other] : streams_) {
    if (&other != &stream && other.opened && !other.has_own_window()) stream.ahead += window(id);
  }
}

void Http2::note_queue_moved(std::int64_t bytes) {
  for (auto& [id, stream] : streams_) {
    // After such a gap the queue was empty: the windows were larger than the replies.
    if (now_ - stream.active_at > 2 * kStall) stream.ahead = 0;
    if (stream.ahead <= 0) continue;
    stream.ahead -= bytes;
    stream.active_at = now_;
    stream.exchange->note_progress();
  }
}

// It leaves with the request, and so spares most replies a second round trip.
void Http2::grant_on_opening(std::int32_t id) {
  Stream* stream = find(id);
  if (stream == nullptr) return;
  const auto unanswered = std::ranges::count_if(streams_, [](const auto& each) {
    return each.second.opened && !each.second.has_own_window() && !each.second.exchange->has_headers();
  });
  stream->mark = uploaded_;
  stream->opened = true;
  const std::int64_t bytes = stream->exchange->request().heartbeat ? 0 : opening_grant(down_.bytes(now_), unanswered);
  bytes > 0 ? grant(id, bytes) : join_queue(*stream);
}

void Http2::grant_to_downloads() {
  if (window(0) < kConnectionWindow / 2) grant(0, kConnectionWindow - window(0));
  const std::int64_t budget = down_.bytes(now_);
  std::vector<Download> downloads;
  for (const auto& [id, stream] : streams_) {
    if (stream.exchange->ended() || !stream.exchange->has_headers()) continue;
    const Download download{.stream = id,
                            .window = window(id),
                            .received = stream.received,
                            .bulk = stream.exchange->bulk(),
                            .gives_way = stream.exchange->request().gives_way};
    // The server has stopped in this reply, so its window is not in flight.
    if (download.window > 0 && now_ - stream.active_at > kStall) continue;
    stream.has_own_window() ? grant(id, own_grant(download, budget)) : downloads.push_back(download);
  }
  for (const Grant& each : share_budget(std::move(downloads), budget)) grant(each.stream, each.bytes);
}

// One step for the body that is nearest its end. False if there is none, or the link is full.
bool Http2::allow_upload() {
  std::pair<const std::int32_t, Stream>* next = nullptr;
  for (auto& each : streams_) {
    if (each.second.exchange->ended() || !each.second.awaits_turn_to_send()) continue;
    if (next == nullptr || each.second.unsent() < next->second.unsent()) next = &each;
  }
  if (next == nullptr) return false;
  const std::int64_t budget = up_.bytes(now_);
  const std::int64_t step = std::min(next->second.unsent(), budget / 4);
  if (uploaded_ - delivered_ + step > budget) return false;
  next->second.allowed += step;
  next->second.exchange->note_progress();
  nghttp2_session_resume_data(session_.get(), next->first);
  return true;
}

// The server's windows say what it would take, not what has arrived. An answer to a PING does.
void Http2::ask_for_receipt() {
  if (uploaded_ - std::max(pinged_, delivered_) >= up_.bytes(now_) / 4) ping();
}

void Http2::take_receipt(std::int64_t mark) {
  if (mark <= delivered_ || mark > uploaded_) return;
  for (const auto& [id, stream] : streams_) {
    if (stream.mark > delivered_) stream.exchange->note_progress();
  }
  up_.note_arrived(mark - std::exchange(delivered_, mark), now_);
}

bool Http2::holds_back(const Exchange& exchange) const {
  return std::ranges::any_of(streams_, [&](const auto& each) {
    return each.second.exchange == &exchange && (each.second.awaits_turn_to_send() || window(each.first) == 0);
  });
}

}  // namespace net
