#pragma once

#include <nghttp2/nghttp2.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "tests/support/scripted_server.hpp"

namespace support {

// The server's end of one HTTP/2 connection, with no I/O of its own.
class Http2Peer {
 public:
  // Gives the answer to a whole request, or null for silence.
  using Script = std::function<const Answer*(ScriptedServer::Heard)>;

  explicit Http2Peer(Script script, unsigned most_streams = 100);

  void receive(std::string_view bytes);
  std::string produce();
  // An answer that asks for this has been sent.
  [[nodiscard]] bool hangs_up() const { return hangs_up_; }

 private:
  struct Callbacks;
  struct Stream {
    ScriptedServer::Heard request;
    const Answer* answer = nullptr;
    std::size_t sent = 0;
  };

  void respond(std::int32_t id);

  Script script_;
  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_{nullptr, nghttp2_session_del};
  std::map<std::int32_t, Stream> streams_;
  bool hangs_up_ = false;
  bool deaf_ = false;
};

}  // namespace support
