#include "kube/large_reads.hpp"

#include "base/text.hpp"
#include "kube/framing.hpp"
#include "kube/intermediary.hpp"
#include "kube/object.hpp"

namespace kube {
namespace {

// A watch from no version begins with the object as it is. It is the last resort because it is never compressed.
base::Task<Reply> get_by_watch(LargeReads::Send send, std::string path, Reply failure) {
  if (!is_api_path(path) || path.find('?') != std::string::npos) co_return failure;
  const std::string name = path.substr(path.rfind('/') + 1);
  Reply reply = std::move(failure);
  net::Interrupt enough;
  LineSplitter lines([&](std::string_view line) {
    base::with_parsed(line, [&](const base::Json& event) {
      const base::Json& object = base::at(event, {"object"});
      if (!enough.triggered() && base::text(event, {"type"}) == "ADDED" && base::url_escape(name_of(object)) == name)
        reply = {.code = 200, .body = base::to_json(object)};
    });
    enough.trigger();
  });
  const net::BodySink sink = [&lines](std::string_view piece) { lines.feed(piece); };
  Request request{.path = path.substr(0, path.rfind('/')) + "?watch=1&fieldSelector=metadata.name%3D" + name,
                  .bulk = true};
  co_await send(std::move(request), sink, &enough);
  co_return reply;
}

}  // namespace

base::Task<Reply> LargeReads::get(Send send, std::string path) {
  Request request{.path = path, .gives_way = true};
  Reply reply = co_await send(request, nullptr, nullptr);
  if (!reply.cut_short) co_return reply;
  while (repeating_) co_await turn_.wait();
  repeating_ = true;
  request.gives_way = false;
  reply = co_await send(request, nullptr, nullptr);
  if (reply.cut_short) reply = co_await get_by_watch(send, path, reply);
  repeating_ = false;
  turn_.notify_one();
  co_return reply;
}

}  // namespace kube
