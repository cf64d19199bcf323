#include <deque>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "net/flow.hpp"
#include "net/protocol.hpp"
#include "tests/support/http2_peer.hpp"

namespace net {
namespace {

using namespace std::chrono_literals;
using base::Clock;

constexpr std::size_t kKiB = 1024;

// HTTP/2 over a link with bottomless buffers, in simulated time.
class SimulatedLink {
 public:
  struct Transfer {
    Request request;
    Head head;
    support::Answer answer;
    std::optional<Exchange> exchange;
    Clock::time_point began;
    Clock::duration took = Clock::duration::max();
  };

  SimulatedLink(Clock::duration round_trip, std::int64_t kilobits)
      : delay_(round_trip / 2), time_for_a_byte_(std::chrono::nanoseconds(8ms) / kilobits) {}

  Transfer& start(Request request, support::Answer answer) {
    Transfer& transfer = transfers_.emplace_back();
    transfer.request = std::move(request);
    transfer.head = {.authority = "hub", .target = fmt::format("/{}", transfers_.size() - 1)};
    transfer.answer = std::move(answer);
    transfer.began = now_;
    transfer.exchange.emplace(transfer.request, transfer.head, nullptr);
    transfer.exchange->on_end = [this, &transfer] {
      if (transfer.exchange->response().ok()) transfer.took = now_ - transfer.began;
    };
    client_->start(*transfer.exchange);
    return transfer;
  }
  Transfer& download(std::size_t size) { return start({}, support::answer(200, std::string(size, 'd'))); }
  Transfer& upload(std::size_t size, bool heartbeat = false) {
    return start({.method = "PUT", .body = std::string(size, 'u'), .heartbeat = heartbeat}, support::answer(200, "{}"));
  }

  void run_for(Clock::duration time) {
    for (const auto end = now_ + time; now_ < end; now_ += 10ms) {
      while (const auto packet = take(down_)) client_->receive(*packet, now_);
      put(up_, client_->produce(now_));
      while (const auto packet = take(up_)) server_.receive(*packet);
      put(down_, server_.produce());
    }
  }

  [[nodiscard]] bool holds_back(const Transfer& transfer) const { return client_->holds_back(*transfer.exchange); }

 private:
  struct Lane {
    std::deque<std::pair<Clock::time_point, std::string>> packets;
    Clock::time_point busy_until;
  };

  void put(Lane& lane, const std::string& bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += 1400) {
      std::string packet = bytes.substr(at, 1400);
      lane.busy_until = std::max(lane.busy_until, now_) + time_for_a_byte_ * std::ssize(packet);
      lane.packets.emplace_back(lane.busy_until + delay_, std::move(packet));
    }
  }

  std::optional<std::string> take(Lane& lane) const {
    if (lane.packets.empty() || lane.packets.front().first > now_) return std::nullopt;
    std::string packet = std::move(lane.packets.front().second);
    lane.packets.pop_front();
    return packet;
  }

  Clock::duration delay_;
  Clock::duration time_for_a_byte_;
  Clock::time_point now_{1h};
  Lane up_;
  Lane down_;
  std::deque<Transfer> transfers_;
  std::unique_ptr<Protocol> client_ = make_http2();
  support::Http2Peer server_{[this](const support::ScriptedServer::Heard& request) {
    return &transfers_.at(std::stoul(request.line.substr(request.line.find('/') + 1))).answer;
  }};
};

double seconds(const SimulatedLink::Transfer& transfer) { return std::chrono::duration<double>(transfer.took).count(); }

TEST(Link, SmallRequestsPassBulkInEitherDirection) {
  for (const bool uploads : {false, true}) {
    for (const auto head_start : {0s, 1s, 20s}) {
      SimulatedLink link(600ms, 64);
      for (int i = 0; i < 32; ++i) uploads ? link.upload(500 * kKiB) : link.download(500 * kKiB);
      link.run_for(head_start);
      const auto& heartbeat = link.upload(300, true);
      const auto& small = uploads ? link.upload(6 * kKiB) : link.download(kKiB);
      link.run_for(30s);
      // At first every transfer has its free bytes under way.
      const double limit = head_start < 20s ? 15 : 5;
      EXPECT_LT(seconds(heartbeat), limit) << uploads << " " << head_start.count();
      EXPECT_LT(seconds(small), limit) << uploads << " " << head_start.count();
    }
  }
}

TEST(Link, AnOrdinaryWorkThatComesLaterDoesNotWaitForBulk) {
  SimulatedLink link(600ms, 64);
  for (int i = 0; i < 31; ++i) link.download(500 * kKiB);
  link.run_for(20s);
  const auto& ordinary = link.download(12 * kKiB);
  link.run_for(10s);
  EXPECT_LT(seconds(ordinary), 7);
}

TEST(Link, BulkFillsSlowAndFastLinks) {
  const std::vector<std::tuple<Clock::duration, int, std::size_t>> links{
      {600ms, 64, 500 * kKiB}, {300ms, 2000, 4000 * kKiB}, {20ms, 100'000, 15'000 * kKiB}};
  for (const auto& [round_trip, kilobits, size] : links) {
    for (const bool uploads : {false, true}) {
      SimulatedLink link(round_trip, kilobits);
      const auto& bulk = uploads ? link.upload(size) : link.download(size);
      link.run_for(80s);
      const double least = static_cast<double>(size) / 125 / kilobits;
      // The budget starts small, as TCP's own window does.
      EXPECT_LT(seconds(bulk), (least * 1.03) + (10 * std::chrono::duration<double>(round_trip).count()))
          << kilobits << " " << uploads;
    }
  }
}

TEST(Link, ManyOrdinaryRepliesFillALongLink) {
  SimulatedLink link(300ms, 2000);
  std::vector<const SimulatedLink::Transfer*> works(32);
  for (auto& each : works) each = &link.download(8 * kKiB);
  link.run_for(3s);
  // Their bytes alone take 1.05 s, and a round trip for each would take 10 s.
  for (const auto* each : works) EXPECT_LT(seconds(*each), 2.2);
}

TEST(Link, DownloadsFinishOneAfterAnotherSoThatACutLosesLittle) {
  SimulatedLink link(200ms, 256);
  std::vector<const SimulatedLink::Transfer*> works(30);
  for (auto& each : works) each = &link.download(40 * kKiB);
  link.run_for(12s);
  // The link has carried nine Works' worth. In equal shares none would be whole.
  EXPECT_GE(std::ranges::count_if(works, [](const auto* each) { return each->exchange->ended(); }), 6);
  EXPECT_TRUE(link.holds_back(*works.back()));
}

TEST(Link, AStreamInWhichTheServerHasStoppedStallsNoOther) {
  for (const bool endless : {true, false}) {
    SimulatedLink link(20ms, 100'000);
    const auto& stopped = link.start({.endless = endless}, support::open_stream({std::string(1000 * kKiB, 's')}));
    link.run_for(1s);
    const auto& other = link.download(3000 * kKiB);
    link.run_for(10s);
    EXPECT_LT(seconds(other), endless ? 1 : kStall.count() + 1);
    EXPECT_FALSE(link.holds_back(stopped));
  }
}

TEST(Flow, CompressedRepliesComeLastAndNoGrantIsTiny) {
  const Download bulk{.stream = 1, .received = 50'000, .bulk = true};
  const Download plain{.stream = 3, .received = kFreeBytes};
  EXPECT_THAT(share_budget({bulk, plain}, 32'768), testing::ElementsAre(Grant{3, 8192}, Grant{1, 24'576}));
  EXPECT_THAT(share_budget({{.stream = 1, .window = 32'000, .received = 50'000, .bulk = true}, plain}, 32'768),
              testing::ElementsAre(Grant{3, 8192}));
}

}  // namespace
}  // namespace net
