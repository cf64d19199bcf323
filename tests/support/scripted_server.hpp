#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <ostream>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace support {

enum class Http : std::uint8_t { v1, v2 };
inline std::ostream& operator<<(std::ostream& out, Http http) {
  return out << (http == Http::v1 ? "HTTP/1.1" : "HTTP/2");
}

// What only HTTP/2 can do to a request.
enum class Fault : std::uint8_t { none, refuse_stream, reset_after_body, go_away_before, go_away_after, go_deaf };

// What to send for one request. With nothing, and no hang-up, the server is silent.
struct Answer {
  // For HTTP/1.1, valid or not.
  std::string bytes;
  bool hang_up = false;
  // For HTTP/2.
  int code = 0;
  std::string headers;
  std::string body;
  bool ends = true;
  Fault fault = Fault::none;
};

// A whole reply. Each line of `headers` ends in CRLF.
Answer answer(int code, std::string_view body, std::string_view headers = {});
// A chunked 200 that never ends, as a watch is.
Answer open_stream(const std::vector<std::string>& chunks);
Answer then_hang_up(Answer first);
Answer with_fault(Answer first, Fault fault);

// Plain HTTP/1.1, or HTTP/2 with a certificate that cannot be verified, on a free loopback port, for faults that a real
// API server will not give on demand. The nth request, on whichever connection, gets the nth answer; those past the
// script get silence.
class ScriptedServer {
 public:
  struct Heard {
    // Such as "GET /api?limit=1".
    std::string line;
    std::string headers;
    std::string body;
    // Counted from 0.
    std::size_t connection = 0;
    std::chrono::steady_clock::time_point at;
  };

  explicit ScriptedServer(std::vector<Answer> script, Http http = Http::v1, unsigned most_streams = 100);
  ~ScriptedServer();
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;

  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] std::vector<Heard> heard() const;

 private:
  void accept_all();
  void serve(int peer, std::size_t connection);
  void serve_http2(int peer, std::size_t connection);
  const Answer* note(Heard request);

  const std::vector<Answer> script_;
  const Http http_;
  const unsigned most_streams_;
  int listener_;
  std::string url_;
  mutable std::mutex mutex_;
  std::vector<Heard> heard_;
  // Only the acceptor touches these until it has been joined.
  std::vector<int> peers_;
  std::vector<std::thread> servers_;
  std::thread acceptor_;
};

}  // namespace support
