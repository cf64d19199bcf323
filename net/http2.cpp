#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <map>

#include <nghttp2/nghttp2.h>

#include "base/error.hpp"
#include "net/flow.hpp"
#include "net/protocol.hpp"

namespace net {
namespace {

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// nghttp2 copies both, and puts the name into lower case.
nghttp2_nv as_field(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

// Only the streams' windows hold the server back. The connection's would make a heartbeat wait as well.
constexpr std::int64_t kConnectionWindow = 1 << 30;

// HTTP/2 by nghttp2: first the streams and their frames, then their turns on the link.
class Http2 final : public Protocol {
 public:
  Http2();

  [[nodiscard]] std::size_t capacity() const override;
  void start(Exchange& exchange) override;
  void forget(Exchange& exchange) override;
  void receive(std::string_view bytes, base::Clock::time_point now) override;
  std::string produce(base::Clock::time_point now) override;
  bool ping() override;
  [[nodiscard]] bool holds_back(const Exchange& exchange) const override;

 private:
  struct Callbacks;
  struct Stream {
    Exchange* exchange = nullptr;
    // Of the request's body.
    std::int64_t sent = 0;
    std::int64_t allowed = 0;
    // What `uploaded_` was when it opened or last sent.
    std::int64_t mark = 0;
    std::int64_t received = 0;
    // What other replies may still bring before this one's turn on the link.
    std::int64_t ahead = 0;
    // When it last received, was allowed to, or saw the queue before it move.
    base::Clock::time_point active_at;
    bool opened = false;

    [[nodiscard]] std::int64_t unsent() const { return std::ssize(exchange->request().body) - sent; }
    [[nodiscard]] bool awaits_turn_to_send() const { return opened && unsent() > 0 && allowed == sent; }
    [[nodiscard]] bool has_own_window() const { return exchange->request().endless || exchange->request().heartbeat; }
  };

  // Null once its exchange has ended.
  Stream* find(std::int32_t id);
  void take_frame(const nghttp2_frame& frame);
  void take_data(std::int32_t id, std::string_view piece);
  void take_close(std::int32_t id, std::uint32_t error);
  void drain(std::string& bytes);

  [[nodiscard]] std::int64_t window(std::int32_t id) const;
  void grant(std::int32_t id, std::int64_t bytes);
  void grant_on_opening(std::int32_t id);
  void join_queue(Stream& stream);
  void note_queue_moved(std::int64_t bytes);
  void grant_to_downloads();
  bool allow_upload();
  void ask_for_receipt();
  void take_receipt(std::int64_t mark);

  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_{nullptr, nghttp2_session_del};
  std::map<std::int32_t, Stream> streams_;
  // Why the server or nghttp2 has ended the session, if for an error.
  std::string failure_;
  base::Clock::time_point now_;
  base::Clock::time_point greeted_at_;
  Budget down_;
  Budget up_;
  // Counts of all requests' bodies: sent, followed by a PING, and known to have arrived.
  std::int64_t uploaded_ = 0;
  std::int64_t pinged_ = 0;
  std::int64_t delivered_ = 0;
};

struct Http2::Callbacks {
  static Http2& of(void* self) { return *static_cast<Http2*>(self); }

  static int header(nghttp2_session*, const nghttp2_frame* frame, const std::uint8_t* name, std::size_t name_size,
                    const std::uint8_t* value, std::size_t value_size, std::uint8_t, void* self) {
    const Stream* stream = of(self).find(frame->hd.stream_id);
    if (stream == nullptr) return 0;
    const auto text = as_text(value, value_size);
    if (int code = 0; as_text(name, name_size) == ":status") {
      std::from_chars(text.begin(), text.end(), code);
      stream->exchange->take_status(code);
    } else {
      stream->exchange->take_header(as_text(name, name_size), text);
    }
    return 0;
  }

  static int data(nghttp2_session*, std::uint8_t, std::int32_t id, const std::uint8_t* bytes, std::size_t size,
                  void* self) {
    of(self).take_data(id, as_text(bytes, size));
    return 0;
  }

  static int received(nghttp2_session*, const nghttp2_frame* frame, void* self) {
    of(self).take_frame(*frame);
    return 0;
  }

  static int sent(nghttp2_session*, const nghttp2_frame* frame, void* self) {
    if (frame->hd.type == NGHTTP2_HEADERS) of(self).grant_on_opening(frame->hd.stream_id);
    if (frame->hd.type == NGHTTP2_GOAWAY)
      of(self).failure_ =
          fmt::format("the reply is not valid HTTP/2: {}", nghttp2_http2_strerror(frame->goaway.error_code));
    return 0;
  }

  static int closed(nghttp2_session*, std::int32_t id, std::uint32_t error, void* self) {
    of(self).take_close(id, error);
    return 0;
  }

  static ssize_t read_body(nghttp2_session*, std::int32_t id, std::uint8_t* room, std::size_t size,
                           std::uint32_t* flags, nghttp2_data_source*, void* self) {
    Stream* stream = of(self).find(id);
    if (stream == nullptr || stream->allowed == stream->sent) return NGHTTP2_ERR_DEFERRED;
    const auto count = std::min(static_cast<std::int64_t>(size), stream->allowed - stream->sent);
    std::copy_n(stream->exchange->request().body.data() + stream->sent, count, reinterpret_cast<char*>(room));
    stream->sent += count;
    stream->mark = of(self).uploaded_ += count;
    if (stream->unsent() == 0) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return count;
  }
};

Http2::Http2() {
  nghttp2_session_callbacks* callbacks = nullptr;
  nghttp2_option* options = nullptr;
  nghttp2_session* session = nullptr;
  if (nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&options) == 0) {
    nghttp2_session_callbacks_set_on_header_callback(callbacks, Callbacks::header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, Callbacks::data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, Callbacks::received);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, Callbacks::sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, Callbacks::closed);
    nghttp2_option_set_no_auto_window_update(options, 1);
    nghttp2_session_client_new2(&session, callbacks, this, options);
  }
  nghttp2_option_del(options);
  nghttp2_session_callbacks_del(callbacks);
  if (session == nullptr) base::fail("nghttp2 could not start");
  session_.reset(session);
  const std::array<nghttp2_settings_entry, 2> settings{
      {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0}, {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kFreeBytes}}};
  nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
}

std::size_t Http2::capacity() const {
  if (nghttp2_session_check_request_allowed(session_.get()) == 0) return 0;
  return nghttp2_session_get_remote_settings(session_.get(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
}

void Http2::start(Exchange& exchange) {
  const Request& request = exchange.request();
  const Head& head = exchange.head();
  std::vector fields{as_field(":method", request.method), as_field(":scheme", "https"),
                     as_field(":authority", head.authority), as_field(":path", head.target)};
  for (const auto& [name, value] : head.fields) fields.push_back(as_field(name, value));
  const nghttp2_data_provider body{.read_callback = Callbacks::read_body};
  const std::int32_t id = nghttp2_submit_request(session_.get(), nullptr, fields.data(), fields.size(),
                                                 request.body.empty() ? nullptr : &body, nullptr);
  if (id < 0) return exchange.fail(nghttp2_strerror(id), Exchange::Outcome::refused);
  const auto size = std::ssize(request.body);
  streams_[id] = {.exchange = &exchange, .allowed = request.heartbeat ? size : std::min(size, kFreeBytes)};
}

void Http2::forget(Exchange& exchange) {
  const auto found = std::ranges::find(streams_, &exchange, [](const auto& each) { return each.second.exchange; });
  if (found == streams_.end()) return;
  nghttp2_submit_rst_stream(session_.get(), NGHTTP2_FLAG_NONE, found->first, NGHTTP2_CANCEL);
  streams_.erase(found);
}

Http2::Stream* Http2::find(std::int32_t id) {
  const auto found = streams_.find(id);
  return found == streams_.end() || found->second.exchange->ended() ? nullptr : &found->second;
}

void Http2::receive(std::string_view bytes, base::Clock::time_point now) {
  now_ = now;
  const auto result =
      nghttp2_session_mem_recv(session_.get(), reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  if (result < 0) base::fail("the reply is not valid HTTP/2: {}", nghttp2_strerror(static_cast<int>(result)));
  if (bytes.empty() && !failure_.empty()) throw base::Error(failure_);
}

void Http2::take_frame(const nghttp2_frame& frame) {
  const bool acknowledges = (frame.hd.flags & NGHTTP2_FLAG_ACK) != 0;
  if (frame.hd.type == NGHTTP2_SETTINGS && acknowledges) {
    down_.note_round_trip(now_ - greeted_at_);
    up_.note_round_trip(now_ - greeted_at_);
  } else if (std::int64_t mark = 0; frame.hd.type == NGHTTP2_PING && acknowledges) {
    std::memcpy(&mark, std::data(frame.ping.opaque_data), sizeof mark);
    take_receipt(mark);
  } else if (frame.hd.type == NGHTTP2_GOAWAY && frame.goaway.error_code != NGHTTP2_NO_ERROR) {
    failure_ = fmt::format("the server ended the connection: {}", nghttp2_http2_strerror(frame.goaway.error_code));
  }
  Stream* stream = find(frame.hd.stream_id);
  if (stream == nullptr || (frame.hd.type != NGHTTP2_HEADERS && frame.hd.type != NGHTTP2_DATA)) return;
  Exchange& exchange = *stream->exchange;
  if (frame.hd.type == NGHTTP2_HEADERS && exchange.response().code >= 200) {
    // A refusal may come before the body has arrived.
    if (stream->unsent() == 0) take_receipt(stream->mark);
    stream->active_at = now_;
    exchange.end_headers();
  }
  if ((frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) exchange.finish();
}

void Http2::take_data(std::int32_t id, std::string_view piece) {
  down_.note_arrived(std::ssize(piece), now_);
  Stream* stream = find(id);
  if (stream == nullptr) return;
  if (!stream->has_own_window()) note_queue_moved(std::ssize(piece));
  stream->received += std::ssize(piece);
  stream->ahead = 0;
  stream->active_at = now_;
  stream->exchange->take_body(piece);
}

void Http2::take_close(std::int32_t id, std::uint32_t error) {
  if (const Stream* stream = find(id)) {
    using enum Exchange::Outcome;
    // nghttp2 says this too of the streams that a GOAWAY leaves out.
    const auto unanswered = error == NGHTTP2_REFUSED_STREAM ? refused : failed;
    stream->exchange->fail(fmt::format("the stream was reset: {}", nghttp2_http2_strerror(error)),
                           stream->exchange->has_headers() ? cut_short : unanswered);
  }
  streams_.erase(id);
}

std::string Http2::produce(base::Clock::time_point now) {
  now_ = now;
  if (greeted_at_ == base::Clock::time_point()) greeted_at_ = now;
  std::string bytes;
  grant_to_downloads();
  do {
    drain(bytes);
    // Only now, since nghttp2 would put a PING ahead of the bytes that it is to vouch for.
    ask_for_receipt();
    drain(bytes);
  } while (allow_upload());
  if (!failure_.empty() && nghttp2_session_want_read(session_.get()) == 0) throw base::Error(failure_);
  return bytes;
}

void Http2::drain(std::string& bytes) {
  for (const std::uint8_t* frame = nullptr;;) {
    const auto size = nghttp2_session_mem_send(session_.get(), &frame);
    if (size < 0) base::fail("HTTP/2 failed: {}", nghttp2_strerror(static_cast<int>(size)));
    if (size == 0) return;
    bytes += as_text(frame, static_cast<std::size_t>(size));
  }
}

bool Http2::ping() {
  pinged_ = uploaded_;
  nghttp2_submit_ping(session_.get(), NGHTTP2_FLAG_NONE, reinterpret_cast<const std::uint8_t*>(&pinged_));
  return true;
}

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

// This grant leaves with the request, and so spares most replies a second round trip.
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

}  // namespace

std::unique_ptr<Protocol> make_http2() { return std::make_unique<Http2>(); }

}  // namespace net
