#include "kube/watch.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/framing.hpp"
#include "kube/object.hpp"
#include "kube/retry.hpp"

namespace kube {
namespace {

using base::Json;
using base::Task;

using namespace std::chrono_literals;

// A server sends a bookmark about once a minute, but only once its version has moved past the watch's start. With
// nothing happening, that takes until etcd's next progress report, which comes every ten minutes.
constexpr base::Duration kLongestSilence = 90s;
constexpr int kSlowHeartbeatsInASilence = 9;
constexpr base::Duration kLongestFirstSilence = 12min;
constexpr base::Duration kLongestWatch = 60min;
// A watch that ends sooner did not work, whatever it said.
constexpr base::Duration kProvenWatch = 5s;

}  // namespace

class Watch::Follower {
 public:
  Follower(Client& client, Selection selection, WatchHandlers handlers)
      : client_(client),
        selection_(std::move(selection)),
        handlers_(std::move(handlers)),
        pager_(client, selection_),
        retry_(fmt::format("watching {} in the {}", selection_.path, client.name()), {.first = 500ms}, client) {
    client.on_history_doubted(start_over_);
  }

  static Task<> follow(std::shared_ptr<Follower> self) {
    while (!self->stopped_) co_await self->step();
  }

  void stop() {
    stopped_ = true;
    interrupt_.trigger();
  }

  void relist() {
    interrupt_.trigger();
    retry_.reset();
    client_.wake();
  }

 private:
  enum class Next : std::uint8_t { list, check, watch };

  Task<> step() {
    if (interrupt_.triggered()) {
      next_ = Next::list;
      pager_.start_over();
    }
    interrupt_.reset();
    const Reply reply = co_await (next_ == Next::list ? list_page() : next_ == Next::check ? check() : watch());
    if (interrupt_.triggered() || reply.ok()) co_return;

    const bool expired = reply.code == 410;
    if (expired) next_ = Next::list;
    if (next_ == Next::watch) next_ = Next::check;
    set_current(false);
    tell(handlers_.failed, reply);
    if (interrupt_.triggered()) co_return;
    // A list that gets further with each try is not failing.
    if (pager_.broke_off() && !pager_.at_start() && std::exchange(page_arrived_, false)) retry_.reset();
    // One failure is routine: a restarted server, an expired version, a kind that is not served yet.
    if (retry_.failures() >= 2 && !reply.not_found()) retry_.failed(reply.error());
    retry_.heed(reply.retry_after);
    co_await retry_.pause();
  }

  Task<Reply> list_page() {
    set_current(false);
    // What came of a first page that broke is from another snapshot, and may be gone.
    if (pager_.at_start()) {
      pager_.start_over();
      tell(handlers_.list_started);
    }
    const ItemHandler each = [this](const Json& item) { tell(handlers_.changed, Change::listed, item); };
    const Reply reply = co_await pager_.next_page(each, &interrupt_);
    page_arrived_ = page_arrived_ || reply.ok();
    if (!reply.ok() || !pager_.at_start() || interrupt_.triggered()) co_return reply;
    // Every item has had its turn, but there is no one version from which to watch.
    if (!pager_.consistent()) co_return Reply{.code = 410, .body = R"({"message":"the list outlasted its snapshot"})"};
    version_ = reply.body;
    next_ = Next::watch;
    tell(handlers_.list_finished);
    set_current(true);
    co_return reply;
  }

  // A server restored from a backup accepts a watch from a version that it has not reached, and then says nothing.
  Task<Reply> check() {
    Request request{.path = Selection{.path = selection_.path, .fields = selection_.fields}.with_query("limit=1"),
                    .accept = media::kMetadataList};
    const Reply reply = co_await client_.send(std::move(request));
    if (!reply.ok()) co_return reply;
    try {
      const auto now = version_number(version_of(reply.json()));
      next_ = now != 0 && now >= version_number(version_) ? Next::watch : Next::list;
    } catch (const base::Error& error) {
      co_return Reply{.failure = error.what()};
    }
    co_return reply;
  }

  Task<Reply> watch() {
    const auto began = base::Clock::now();
    // A watch that the server ends keeps its connection. One that we give up on costs a handshake.
    const base::Duration silence =
        std::max(kLongestSilence, kSlowHeartbeatsInASilence * client_.endpoint().slow_heartbeat);
    const base::Duration length = selection_.vital ? silence - base::jittered(20s) : base::jittered(kLongestWatch);
    const auto query = fmt::format("watch=1&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}", length / 1s,
                                   base::url_escape(version_));
    std::optional<Reply> refusal;
    LineSplitter lines([&](std::string_view line) {
      base::with_parsed(line, [&](const Json& event) { take(event, refusal); });
      if (refusal) base::fail("the server ended the watch");
    });
    const BodySink sink = [&](std::string_view piece) {
      if (piece.empty()) set_current(true);
      if (base::Clock::now() - began > kProvenWatch) retry_.succeeded();
      try {
        lines.feed(piece);
      } catch (...) {
        // Resuming would bring the same unreadable event again; a list steps over it.
        if (!refusal) next_ = Next::list;
        throw;
      }
    };
    Request request{.path = selection_.with_query(query),
                    .accept = selection_.metadata_only ? media::kMetadata : media::kJson,
                    .timeout = silence,
                    .first_silence = selection_.vital ? 0s : kLongestFirstSilence,
                    .endless = true};
    const Reply reply = co_await client_.stream(std::move(request), sink, &interrupt_);
    const bool proven = base::Clock::now() - began > kProvenWatch && (reply.ok() || current_);
    if (proven) retry_.reset();
    if (refusal) co_return *refusal;
    co_return proven || !reply.ok() ? reply : Reply{.failure = "the server ended the watch at once"};
  }

  void take(const Json& event, std::optional<Reply>& refusal) {
    const auto type = base::text(event, {"type"});
    const Json& object = base::at(event, {"object"});
    if (!object.is_object()) base::fail("a watch event holds no object");
    if (type == "ERROR") {
      const auto code = base::integer(object, {"code"});
      refusal = Reply{.code = code >= 400 && code < 600 ? static_cast<int>(code) : 500, .body = base::to_json(object)};
      return;
    }
    if (type == "ADDED" || type == "MODIFIED") tell(handlers_.changed, Change::updated, object);
    if (type == "DELETED") tell(handlers_.changed, Change::deleted, object);
    if (!version_of(object).empty()) version_ = version_of(object);
  }

  void set_current(bool current) {
    if (std::exchange(current_, current) != current) tell(handlers_.current, current);
  }

  template <class Handler, class... Arguments>
  void tell(const Handler& handler, const Arguments&... arguments) {
    if (handler && !interrupt_.triggered()) handler(arguments...);
  }

  Client& client_;
  const Selection selection_;
  const WatchHandlers handlers_;
  Pager pager_;
  Retry retry_;
  Interrupt interrupt_;
  const std::shared_ptr<std::function<void()>> start_over_ =
      std::make_shared<std::function<void()>>([this] { relist(); });
  Next next_ = Next::list;
  std::string version_;
  bool page_arrived_ = false;
  bool current_ = false;
  bool stopped_ = false;
};

Watch::Watch(Client& client, Selection selection, WatchHandlers handlers)
    : follower_(std::make_shared<Follower>(client, std::move(selection), std::move(handlers))) {
  base::spawn(Follower::follow(follower_));
}

Watch::~Watch() { follower_->stop(); }

void Watch::relist() { follower_->relist(); }

}  // namespace kube
