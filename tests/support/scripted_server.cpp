#include "tests/support/scripted_server.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <system_error>

#include <fmt/format.h>

namespace support {
namespace {

bool receive_more(int peer, std::string& unread) {
  std::array<char, 4096> block{};
  const auto count = recv(peer, block.data(), block.size(), 0);
  if (count > 0) unread.append(block.data(), static_cast<std::size_t>(count));
  return count > 0;
}

// Empty once the connection has ended. The client never sends a request before the last one is answered.
std::optional<ScriptedServer::Heard> receive_request(int peer) {
  constexpr std::string_view kBlankLine = "\r\n\r\n";
  constexpr std::string_view kLength = "Content-Length: ";
  std::string unread;
  while (unread.find(kBlankLine) == std::string::npos) {
    if (!receive_more(peer, unread)) return std::nullopt;
  }
  const std::string head = unread.substr(0, unread.find(kBlankLine) + kBlankLine.size());
  ScriptedServer::Heard request{.line = head.substr(0, head.find(" HTTP/1.1\r\n")),
                                .headers = head.substr(head.find("\r\n")),
                                .body = unread.substr(head.size()),
                                .at = std::chrono::steady_clock::now()};
  const auto stated = head.find(kLength);
  const std::size_t length = stated == std::string::npos ? 0 : std::stoul(head.substr(stated + kLength.size()));
  while (request.body.size() < length) {
    if (!receive_more(peer, request.body)) return std::nullopt;
  }
  return request;
}

void send_all(int peer, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = send(peer, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count <= 0) return;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace

Answer answer(int code, std::string_view body, std::string_view headers) {
  return {
      .bytes = fmt::format("HTTP/1.1 {} Scripted\r\n{}Content-Length: {}\r\n\r\n{}", code, headers, body.size(), body),
      .code = code,
      .headers = std::string(headers),
      .body = std::string(body)};
}

Answer open_stream(const std::vector<std::string>& chunks) {
  Answer stream{.bytes = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", .code = 200, .ends = false};
  for (const auto& chunk : chunks) {
    stream.bytes += fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk);
    stream.body += chunk;
  }
  return stream;
}

Answer then_hang_up(Answer first) {
  first.hang_up = true;
  return first;
}

Answer with_fault(Answer first, Fault fault) {
  first.fault = fault;
  return first;
}

ScriptedServer::ScriptedServer(std::vector<Answer> script, Http http, unsigned most_streams)
    : script_(std::move(script)),
      http_(http),
      most_streams_(most_streams),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot listen on the loopback address");
  }
  url_ = fmt::format("{}://127.0.0.1:{}", http == Http::v1 ? "http" : "https", ntohs(address.sin_port));
  acceptor_ = std::thread([this] { accept_all(); });
}

ScriptedServer::~ScriptedServer() {
  // shutdown() wakes a blocked thread; close() would not.
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  for (const int peer : peers_) shutdown(peer, SHUT_RDWR);
  for (auto& server : servers_) server.join();
  for (const int peer : peers_) close(peer);
  close(listener_);
}

std::vector<ScriptedServer::Heard> ScriptedServer::heard() const {
  const std::lock_guard lock(mutex_);
  return heard_;
}

void ScriptedServer::accept_all() {
  for (;;) {
    const int peer = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    if (peer < 0) return;
    servers_.emplace_back(http_ == Http::v1 ? &ScriptedServer::serve : &ScriptedServer::serve_http2, this, peer,
                          peers_.size());
    peers_.push_back(peer);
  }
}

void ScriptedServer::serve(int peer, std::size_t connection) {
  while (auto request = receive_request(peer)) {
    request->connection = connection;
    const Answer* next = note(std::move(*request));
    if (next == nullptr) continue;
    send_all(peer, next->bytes);
    if (next->hang_up) break;
  }
  shutdown(peer, SHUT_RDWR);
}

const Answer* ScriptedServer::note(Heard request) {
  const std::lock_guard lock(mutex_);
  heard_.push_back(std::move(request));
  return heard_.size() <= script_.size() ? &script_[heard_.size() - 1] : nullptr;
}

}  // namespace support
