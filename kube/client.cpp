#include "kube/client.hpp"

#include <list>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/metrics.hpp"
#include "base/rate_limit.hpp"
#include "kube/discovery.hpp"
#include "kube/framing.hpp"
#include "kube/intermediary.hpp"
#include "kube/object.hpp"
#include "net/transport.hpp"

namespace kube {
namespace {

using base::Task;
using net::Route;

constexpr std::string_view kHeldBack = "held back: this agent is not in charge";
constexpr int kTriesWhenThrottled = 4;
constexpr unsigned kGatewayErrorsInAnOutage = 3;
constexpr int kMostRedirects = 10;

// The core group and those without a dot are always the server's own.
bool may_be_aggregated(std::string_view path) {
  constexpr std::string_view kGroups = "/apis/";
  return path.starts_with(kGroups) && path.find('.') < path.find('/', kGroups.size());
}

// After 301 to 303 a client would turn a write into a GET, whose success would pass for that of the write.
bool is_redirect_to_follow(const Request& request, const Reply& reply) {
  return !reply.location.empty() && (reply.code == 307 || reply.code == 308 ||
                                     (reply.code >= 301 && reply.code <= 303 && request.method == "GET"));
}

bool is_foreign_success(const Request& request, const Reply& reply, bool streamed) {
  return reply.ok() && !streamed && is_api_path(request.path) && !looks_like_an_object(reply.body);
}

base::Json object_or_null(const Reply& reply) { return reply.ok() ? base::parse_json_or_null(reply.body) : nullptr; }

}  // namespace

class Client::State {
 public:
  State(Endpoint target, ClientOptions chosen)
      : endpoint(std::move(target)),
        options(std::move(chosen)),
        route_(Route::of(endpoint)),
        limit_(options.rate, options.burst > 0 ? options.burst : static_cast<int>(options.rate)),
        outage_("reaching the " + options.name),
        unauthorized_("authenticating to the " + options.name) {}

  // `self` keeps this state for a request that is still unwinding when its Client goes.
  Task<Reply> perform([[maybe_unused]] std::shared_ptr<State> self, Request request, BodySink sink = nullptr,
                      Interrupt* interrupt = nullptr) {
    Reply reply = co_await persist(request, sink ? &sink : nullptr, interrupt);
    note_credentials(request, reply);
    if (is_foreign_success(request, reply, sink != nullptr)) co_return not_the_servers(reply);
    if (!is_api_path(request.path) || !is_bare_404(reply)) co_return reply;
    reply.unserved = co_await is_unserved(request);
    co_return reply.unserved ? reply : not_the_servers(reply);
  }

  // An API server cuts any reply but a watch after a minute, however well it moves, so many large ones at once, or a
  // single huge one, would never arrive by plain retries. So a GET that is cut short or gets no turn on the link is
  // repeated once all older ones have ended, and then becomes a watch.
  Task<Reply> get([[maybe_unused]] std::shared_ptr<State> self, std::string path) {
    const auto place = reads_.insert(reads_.end(), path);
    Request request{.path = path, .gives_way = true};
    Reply reply = co_await perform(nullptr, request);
    if (reply.cut_short) {
      while (place != reads_.begin()) co_await read_ended_.wait();
      request.gives_way = false;
      reply = co_await perform(nullptr, request);
    }
    if (reply.cut_short) reply = co_await get_by_watch(path, reply);
    reads_.erase(place);
    read_ended_.notify_all();
    co_return reply;
  }

  [[nodiscard]] bool allows(const Request& request) const { return !gate || gate(request); }

  const Endpoint endpoint;
  const ClientOptions options;
  const std::shared_ptr<net::Transport> transport = std::make_shared<net::Transport>(endpoint, options.name);
  std::function<bool(const Request&)> gate;
  std::vector<std::function<void(bool)>> listeners;
  std::vector<std::weak_ptr<std::function<void()>>> history_listeners;
  std::string failure;
  base::Clock::time_point last_answer;
  base::Signal recovered;

 private:
  [[nodiscard]] Reply not_the_servers(const Reply& reply) const {
    return {.failure =
                fmt::format("a reply with HTTP status {} is not from the {}'s API server; check what is in front of it",
                            reply.code, options.name)};
  }

  // A watch from version 0 begins with the object as the server has cached it. It is the last resort because it is
  // never compressed. One from no version would be current, but fails on a server whose etcd does not report its
  // progress.
  Task<Reply> get_by_watch(std::string path, Reply cut_reply) {
    if (!is_api_path(path) || path.find('?') != std::string::npos) co_return cut_reply;
    Request question{.path = path, .accept = media::kMetadata};
    const Reply metadata = co_await perform(nullptr, std::move(question));
    if (!metadata.ok()) co_return metadata;
    Reply reply = std::move(cut_reply);
    Interrupt enough;
    LineSplitter lines([&](std::string_view line) {
      const base::Json current = metadata.json();
      base::with_parsed(line, [&](const base::Json& event) {
        const auto type = base::text(event, {"type"});
        const base::Json& object = base::at(event, {"object"});
        if (type != "ADDED" && type != "MODIFIED") return enough.trigger();
        if (name_of(object) != name_of(current) ||
            version_number(version_of(object)) < version_number(version_of(current)))
          return;
        reply = {.code = 200, .body = base::to_json(object)};
        enough.trigger();
      });
    });
    const BodySink sink = [&lines](std::string_view piece) { lines.feed(piece); };
    const auto slash = path.rfind('/');
    Request request{.path = fmt::format("{}?watch=1&resourceVersion=0&fieldSelector=metadata.name%3D{}",
                                        path.substr(0, slash), path.substr(slash + 1)),
                    .bulk = true};
    co_await perform(nullptr, std::move(request), sink, &enough);
    co_return reply;
  }

  Task<bool> is_unserved(const Request& request) {
    Request question{.path = "/apis", .timeout = request.timeout, .heartbeat = request.heartbeat};
    const Reply groups = co_await persist(question, nullptr, nullptr);
    const base::Json index = object_or_null(groups);
    if (base::text(index, {"kind"}) != "APIGroupList") {
      if (groups.ok() || is_bare_404(groups)) note_link(not_the_servers(groups).failure);
      co_return false;
    }
    const auto asked = GroupPath::of(request);
    if (!asked) co_return false;
    if (std::ranges::count(versions_in(index), asked->api_version) == 0) co_return true;
    question.path = "/apis/" + asked->api_version;
    if (question.path == request.path) co_return false;
    const Reply resources = co_await persist(question, nullptr, nullptr);
    co_return asked->ruled_out_by(object_or_null(resources));
  }

  // Tries again with newer credentials, and when throttled.
  Task<Reply> persist(const Request& request, const BodySink* sink, Interrupt* interrupt) {
    bool renewed = false;
    for (int tries = 1;; ++tries) {
      const base::Duration turn = request.heartbeat ? base::Duration(0) : limit_.reserve(base::Clock::now());
      if (turn > base::Duration(0)) co_await base::sleep(turn);
      Reply reply;
      try {
        if (interrupt != nullptr && interrupt->triggered()) co_return Reply{.failure = "interrupted"};
        if (!allows(request)) co_return Reply{.failure = std::string(kHeldBack)};
        if (endpoint.credentials) adopt(co_await endpoint.credentials->current());
        const auto used = identity_;
        reply = co_await attempt(route_, request, sink, interrupt);
        if (is_redirect_to_follow(request, reply)) reply = co_await follow(reply, request, sink, interrupt);
        if (reply.code == 401 && endpoint.credentials && !std::exchange(renewed, true)) {
          endpoint.credentials->refused(*used);
          adopt(co_await endpoint.credentials->current());
          if (*identity_ != *used) continue;
        }
      } catch (const std::exception& error) {
        reply = {.failure = error.what()};
        note_link(reply.failure);
      }
      if (reply.code != 429 || request.heartbeat || sink != nullptr || tries >= kTriesWhenThrottled) co_return reply;
      co_await base::sleep(reply.retry_after + base::Backoff{}.delay(tries));
    }
  }

  Task<Reply> follow(Reply reply, Request request, const BodySink* sink, Interrupt* interrupt) {
    Route route = route_;
    for (int hops = 0; is_redirect_to_follow(request, reply); ++hops) {
      if (hops == kMostRedirects) base::fail("the server redirects more than {} times", kMostRedirects);
      route = route.redirected(endpoint, reply.location, request.path);
      reply = co_await attempt(route, request, sink, interrupt);
    }
    co_return reply;
  }

  void adopt(std::shared_ptr<const Identity> identity) {
    if (identity == identity_) return;
    transport->present(*identity);
    identity_ = std::move(identity);
  }

  Task<Reply> attempt(const Route& route, const Request& request, const BodySink* sink, Interrupt* interrupt) {
    net::Head head;
    try {
      head = route.head(request, identity_->authorization);
    } catch (const base::Error& error) {
      co_return Reply{.failure = error.what()};
    }
    const BodySink noting_the_link = [&](std::string_view piece) {
      if (piece.empty()) note_link({});
      (*sink)(piece);
    };
    const net::Transport::Call call{.route = route,
                                    .head = head,
                                    .request = request,
                                    .sink = sink != nullptr ? &noting_the_link : nullptr,
                                    .interrupt = interrupt,
                                    .objection = [&] { return allows(request) ? std::string_view() : kHeldBack; }};
    net::Response response = co_await transport->round_trip(call);
    const bool unreachable = response.unreachable;
    Reply reply = Reply::of(std::move(response));
    if (interrupt != nullptr && interrupt->triggered()) co_return reply;
    count(request, reply);
    if (!reply.unanswered()) note_answer(request, reply, sink != nullptr);
    if (unreachable) note_link(reply.failure);
    co_return reply;
  }

  // A load balancer answers for a server that is down. So does a server for one aggregated API, which is no outage.
  void note_answer(const Request& request, const Reply& reply, bool streamed) {
    // Neither says yet who is at the other end.
    if (is_bare_404(reply) || is_redirect_to_follow(request, reply)) return;
    const bool foreign = is_foreign_success(request, reply, streamed);
    // A webhook may refuse a write with any code.
    const bool refusal = request.method != "GET" && !request.heartbeat && !reply.status().is_null();
    if (!foreign && (reply.code < 502 || reply.code > 504 || refusal)) return note_link({});
    if ((request.heartbeat || !may_be_aggregated(request.path)) && ++gateway_errors_ >= kGatewayErrorsInAnOutage)
      note_link(foreign ? not_the_servers(reply).failure : reply.problem());
  }

  // Here, since callers that only poll would drop the cause. A write does not count: a webhook may answer it with 401.
  void note_credentials(const Request& request, const Reply& reply) {
    if (reply.ok()) unauthorized_.cleared();
    if (reply.code == 401 && request.method == "GET" && options.log_outages) {
      unauthorized_.failed("the credentials are refused with HTTP status 401");
    }
  }

  void note_link(const std::string& cause) {
    const bool changed = cause.empty() != failure.empty();
    failure = cause;
    if (cause.empty()) {
      last_answer = base::Clock::now();
      gateway_errors_ = 0;
      outage_.cleared();
    } else if (options.log_outages) {
      outage_.failed(cause);
    }
    if (!changed) return;
    if (cause.empty()) recovered.notify_all();
    for (const auto& listener : listeners) listener(cause.empty());
  }

  void count(const Request& request, const Reply& reply) {
    auto& counter = counters_[{std::string(request.method), reply.code}];
    if (counter == nullptr) {
      counter = &base::metrics::counter("rest_client_requests_total", "HTTP requests, by status code, method and host.",
                                        {{"code", reply.unanswered() ? "<error>" : std::to_string(reply.code)},
                                         {"method", std::string(request.method)},
                                         {"host", route_.server.authority()}});
    }
    counter->Increment();
  }

  const Route route_;
  base::RateLimit limit_;
  base::log::OutageLog outage_;
  base::log::OutageLog unauthorized_;
  std::shared_ptr<const Identity> identity_ = std::make_shared<const Identity>();
  unsigned gateway_errors_ = 0;
  // The GETs that are under way, oldest first.
  std::list<std::string> reads_;
  base::Signal read_ended_;
  std::map<std::pair<std::string, int>, prometheus::Counter*> counters_;
};

Client::Client(Endpoint endpoint, ClientOptions options)
    : state_(std::make_shared<State>(std::move(endpoint), std::move(options))) {}

Client::~Client() {
  state_->listeners.clear();
  set_gate([](const Request&) { return false; });
  drop_connections();
}

Task<Reply> Client::send(Request request) { return state_->perform(state_, std::move(request)); }

Task<Reply> Client::stream(Request request, BodySink sink, Interrupt* interrupt) {
  return state_->perform(state_, std::move(request), std::move(sink), interrupt);
}

Task<Reply> Client::get(std::string path) { return state_->get(state_, std::move(path)); }

void Client::drop_connections() { state_->transport->close_all("the connection was dropped"); }

void Client::set_gate(std::function<bool(const Request&)> allows) { state_->gate = std::move(allows); }

void Client::wake() { state_->recovered.notify_all(); }

void Client::on_link_change(std::function<void(bool)> listener) { state_->listeners.push_back(std::move(listener)); }

void Client::doubt_history() {
  for (const auto& weak : std::vector(state_->history_listeners)) {
    if (const auto listener = weak.lock()) (*listener)();
  }
}

void Client::on_history_doubted(std::weak_ptr<std::function<void()>> listener) {
  auto& listeners = state_->history_listeners;
  // Only before the vector would grow, so that many watches cost no more than linear time.
  if (listeners.size() == listeners.capacity())
    std::erase_if(listeners, [](const auto& each) { return each.expired(); });
  listeners.push_back(std::move(listener));
}

bool Client::link_up() const { return state_->failure.empty() && state_->allows({}); }

base::Clock::time_point Client::last_answer() const { return state_->last_answer; }

const std::string& Client::link_failure() const { return state_->failure; }

Task<> Client::pause(base::Duration time) {
  const auto state = state_;
  co_await state->recovered.wait_for(time);
}

const Endpoint& Client::endpoint() const { return state_->endpoint; }

const std::string& Client::name() const { return state_->options.name; }

}  // namespace kube
