#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/async.hpp"
#include "kube/endpoint.hpp"
#include "kube/request.hpp"

namespace kube {

struct ClientOptions {
  // What logs and metrics call this server: "hub", "member".
  std::string name = "server";
  // Requests a second; 0 is no limit.
  double rate = 0;
  int burst = 0;
  bool log_outages = true;
};

using net::BodySink, net::Interrupt;

// Requests to one API server. It must outlive its requests.
// No request throws: what went wrong is in the Reply. Redirects are followed. Below /api/ and /apis/, a success or a
// 404 that is not the API server's own counts as no answer.
class Client {
 public:
  // Throws Error if the endpoint's URLs or authority cannot be read.
  explicit Client(Endpoint endpoint, ClientOptions options = {});
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  base::Task<Reply> send(Request request);
  base::Task<Reply> stream(Request request, BodySink sink, Interrupt* interrupt = nullptr);

  // Unlike send(), it gets even what takes longer than the server allows a request.
  base::Task<Reply> get(std::string path);
  base::Task<Reply> post(std::string path, const base::Json& body) {
    return send({.method = "POST", .path = std::move(path), .body = base::to_json(body)});
  }
  base::Task<Reply> put(std::string path, const base::Json& body) {
    return send({.method = "PUT", .path = std::move(path), .body = base::to_json(body)});
  }
  base::Task<Reply> merge_patch(std::string path, const base::Json& body) {
    return send(
        {.method = "PATCH", .path = std::move(path), .body = base::to_json(body), .content_type = media::kMergePatch});
  }
  base::Task<Reply> remove(std::string path, const base::Json& options = base::Object{}) {
    return send({.method = "DELETE", .path = std::move(path), .body = base::to_json(options)});
  }

  // Fails everything in flight, watches included.
  void drop_connections();
  // Asked just before a request leaves. One that it turns down is unanswered, and costs the server nothing.
  void set_gate(std::function<bool(const Request&)> allows);
  // Ends every pause(), after the gate has opened.
  void wake();
  // Called when the server stops or starts answering. The client logs that itself, so callers need not log each
  // unanswered request.
  void on_link_change(std::function<void(bool up)> listener);
  // The server may have been restored from a backup, so its resourceVersions prove nothing: every Watch lists again.
  void doubt_history();
  // The listener is called by doubt_history() for as long as its owner keeps it.
  void on_history_doubted(std::weak_ptr<std::function<void()>> listener);
  // False also while the gate turns reads down.
  [[nodiscard]] bool link_up() const;
  // When a request last got an answer.
  [[nodiscard]] base::Clock::time_point last_answer() const;
  // Why the link is down.
  [[nodiscard]] const std::string& link_failure() const;
  // Waits for `time`, or less if the link comes back.
  base::Task<> pause(base::Duration time);

  [[nodiscard]] const Endpoint& endpoint() const;
  [[nodiscard]] const std::string& name() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace kube
