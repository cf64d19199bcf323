#pragma once

#include <nghttp2/nghttp2.h>

#include <map>

#include "net/flow.hpp"
#include "net/protocol.hpp"

namespace net {

// HTTP/2 by nghttp2. http2.cpp has the streams and their frames, and http2_flow.cpp gives them their turns.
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

}  // namespace net
