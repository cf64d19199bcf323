#include "tests/support/http2_peer.hpp"

#include <algorithm>
#include <array>
#include <sstream>

namespace support {
namespace {

std::string text_of(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// As HTTP/1.1 spells it, so that one expectation serves both.
std::string capitalized(std::string name) {
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (i == 0 || name[i - 1] == '-') name[i] = static_cast<char>(std::toupper(name[i]));
  }
  return name;
}

}  // namespace

struct Http2Peer::Callbacks {
  static Http2Peer& of(void* self) { return *static_cast<Http2Peer*>(self); }

  static int header(nghttp2_session*, const nghttp2_frame* frame, const std::uint8_t* name, std::size_t name_size,
                    const std::uint8_t* value, std::size_t value_size, std::uint8_t, void* self) {
    auto& request = of(self).streams_[frame->hd.stream_id].request;
    const std::string key = text_of(name, name_size);
    if (key == ":method") request.line.insert(0, text_of(value, value_size) + " ");
    if (key == ":path") request.line += text_of(value, value_size);
    request.headers += capitalized(key) + ": " + text_of(value, value_size) + "\r\n";
    return 0;
  }

  static int data(nghttp2_session*, std::uint8_t, std::int32_t id, const std::uint8_t* bytes, std::size_t size,
                  void* self) {
    of(self).streams_[id].request.body += text_of(bytes, size);
    return 0;
  }

  static int received(nghttp2_session*, const nghttp2_frame* frame, void* self) {
    if (frame->hd.stream_id != 0 && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0)
      of(self).respond(frame->hd.stream_id);
    return 0;
  }

  static ssize_t read_body(nghttp2_session*, std::int32_t id, std::uint8_t* room, std::size_t size,
                           std::uint32_t* flags, nghttp2_data_source*, void* self) {
    Stream& stream = of(self).streams_[id];
    const Answer& answer = *stream.answer;
    const std::size_t count = answer.body.copy(reinterpret_cast<char*>(room), size, stream.sent);
    stream.sent += count;
    if (stream.sent < answer.body.size()) return static_cast<ssize_t>(count);
    of(self).hangs_up_ = of(self).hangs_up_ || answer.hang_up;
    if (answer.ends) *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (answer.ends || count > 0) return static_cast<ssize_t>(count);
    return answer.fault == Fault::reset_after_body ? NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE : NGHTTP2_ERR_DEFERRED;
  }
};

Http2Peer::Http2Peer(Script script, unsigned most_streams) : script_(std::move(script)) {
  nghttp2_session_callbacks* callbacks = nullptr;
  nghttp2_session_callbacks_new(&callbacks);
  nghttp2_session_callbacks_set_on_header_callback(callbacks, Callbacks::header);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, Callbacks::data);
  nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, Callbacks::received);
  nghttp2_option* options = nullptr;
  nghttp2_option_new(&options);
  nghttp2_option_set_max_send_header_block_length(options, 1 << 20);
  nghttp2_session* session = nullptr;
  nghttp2_session_server_new2(&session, callbacks, this, options);
  session_.reset(session);
  nghttp2_option_del(options);
  nghttp2_session_callbacks_del(callbacks);
  // Windows that hold no upload back, as an API server's hardly do.
  constexpr int kWindow = 16 << 20;
  const std::array<nghttp2_settings_entry, 2> settings{
      {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, most_streams}, {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kWindow}}};
  nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, kWindow);
}

void Http2Peer::receive(std::string_view bytes) {
  if (!deaf_)
    nghttp2_session_mem_recv(session_.get(), reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

std::string Http2Peer::produce() {
  std::string bytes;
  const std::uint8_t* frame = nullptr;
  for (ssize_t size = 0; (size = nghttp2_session_mem_send(session_.get(), &frame)) > 0;)
    bytes += text_of(frame, static_cast<std::size_t>(size));
  return bytes;
}

void Http2Peer::respond(std::int32_t id) {
  Stream& stream = streams_[id];
  stream.request.at = std::chrono::steady_clock::now();
  stream.answer = script_(stream.request);
  if (stream.answer == nullptr) return;
  const Answer& answer = *stream.answer;
  deaf_ = answer.fault == Fault::go_deaf;
  if (answer.fault == Fault::refuse_stream) nghttp2_submit_rst_stream(session_.get(), 0, id, NGHTTP2_REFUSED_STREAM);
  if (answer.fault == Fault::go_away_before || answer.fault == Fault::go_away_after) {
    const std::int32_t last = answer.fault == Fault::go_away_after ? id : std::max(0, id - 2);
    nghttp2_submit_goaway(session_.get(), 0, last, NGHTTP2_NO_ERROR, nullptr, 0);
  }
  if (answer.code == 0) {
    hangs_up_ = hangs_up_ || answer.hang_up;
    return;
  }
  std::vector<std::pair<std::string, std::string>> texts{{":status", std::to_string(answer.code)}};
  std::istringstream lines(answer.headers);
  for (std::string line; std::getline(lines, line);) {
    line.pop_back();
    texts.emplace_back(line.substr(0, line.find(':')), line.substr(line.find(':') + 2));
  }
  std::vector<nghttp2_nv> fields;
  fields.reserve(texts.size());
  for (auto& [name, value] : texts) {
    fields.push_back({reinterpret_cast<std::uint8_t*>(name.data()), reinterpret_cast<std::uint8_t*>(value.data()),
                      name.size(), value.size(), NGHTTP2_NV_FLAG_NONE});
  }
  const nghttp2_data_provider body{.read_callback = Callbacks::read_body};
  nghttp2_submit_response(session_.get(), id, fields.data(), fields.size(), &body);
}

}  // namespace support
