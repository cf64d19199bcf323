#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace support {

// The bytes to send for one request, valid or not. With none, and no hang-up, the server is silent.
struct Answer {
  std::string bytes;
  bool hang_up = false;
};

// A whole reply. Each line of `headers` ends in CRLF.
Answer answer(int code, std::string_view body, std::string_view headers = {});
// A chunked 200 that never ends, as a watch is.
Answer open_stream(const std::vector<std::string>& chunks);
Answer then_hang_up(Answer first);

// Plain HTTP on a free loopback port, for faults that a real API server will not give on demand. The nth request, on
// whichever connection, gets the nth answer; those past the script get silence.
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

  explicit ScriptedServer(std::vector<Answer> script);
  ~ScriptedServer();
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;

  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] std::vector<Heard> heard() const;

 private:
  void accept_all();
  void serve(int peer, std::size_t connection);
  const Answer* note(Heard request);

  const std::vector<Answer> script_;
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
