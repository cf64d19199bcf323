#include "kube/large_reads.hpp"

#include "kube/framing.hpp"
#include "kube/intermediary.hpp"
#include "kube/object.hpp"

namespace kube {
namespace {

// A watch from version 0 begins with the object as the server has cached it. It is the last resort because it is never
// compressed. One from no version would be current, but fails on a server whose etcd does not report its progress.
base::Task<Reply> get_by_watch(LargeReads::Send send, std::string path, Reply failure) {
  if (!is_api_path(path) || path.find('?') != std::string::npos) co_return failure;
  Request question{.path = path, .accept = media::kMetadata};
  const Reply metadata = co_await send(std::move(question), nullptr, nullptr);
  if (!metadata.ok()) co_return metadata;
  Reply reply = std::move(failure);
  net::Interrupt enough;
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
  const net::BodySink sink = [&lines](std::string_view piece) { lines.feed(piece); };
  const auto slash = path.rfind('/');
  Request request{.path = fmt::format("{}?watch=1&resourceVersion=0&fieldSelector=metadata.name%3D{}",
                                      path.substr(0, slash), path.substr(slash + 1)),
                  .bulk = true};
  co_await send(std::move(request), sink, &enough);
  co_return reply;
}

}  // namespace

base::Task<Reply> LargeReads::get(Send send, std::string path) {
  const auto place = under_way_.insert(under_way_.end(), path);
  Request request{.path = path, .gives_way = true};
  Reply reply = co_await send(request, nullptr, nullptr);
  if (reply.cut_short) {
    while (place != under_way_.begin()) co_await one_ended_.wait();
    request.gives_way = false;
    reply = co_await send(request, nullptr, nullptr);
  }
  if (reply.cut_short) reply = co_await get_by_watch(send, path, reply);
  under_way_.erase(place);
  one_ended_.notify_all();
  co_return reply;
}

}  // namespace kube
