#include "kube/list.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/framing.hpp"
#include "kube/object.hpp"

namespace kube {
namespace {

using base::Json;
using base::Task;

constexpr int kMostBreaksOfAPage = 4;

}  // namespace

std::string Selection::with_query(std::string_view query) const {
  std::string whole = path + "?" + std::string(query);
  if (!labels.empty()) whole += "&labelSelector=" + base::url_escape(labels);
  if (!fields.empty()) whole += "&fieldSelector=" + base::url_escape(fields);
  return whole;
}

Task<Reply> Pager::next_page(const ItemHandler& each, Interrupt* interrupt) {
  std::vector<std::string> arrived;
  ListSplitter splitter([&](std::string_view text) {
    base::with_parsed(text, [&](const Json& item) {
      std::string key = fmt::format("{}/{}", namespace_of(item), name_of(item));
      if (!delivered_.contains(key)) each(item);
      arrived.push_back(std::move(key));
    });
  });
  // Stays false if the page never begins, and if feed() throws: a smaller page would help with neither.
  bool readable = false;
  const BodySink sink = [&](std::string_view piece) {
    readable = false;
    splitter.feed(piece);
    readable = true;
  };
  const std::string oldest = std::exchange(selection_.not_older_than, {});
  const auto query = oldest.empty()
                         ? fmt::format("limit={}{}{}", limit_, at_start() ? "" : "&continue=", base::url_escape(token_))
                         : "resourceVersionMatch=NotOlderThan&resourceVersion=" + base::url_escape(oldest);
  Request request{.path = selection_.with_query(query),
                  .accept = selection_.metadata_only ? media::kMetadataList : media::kJson,
                  .timeout = std::chrono::seconds(60)};
  Reply reply = co_await client_.stream(std::move(request), sink, interrupt);
  broke_off_ = readable && !reply.ok() && (interrupt == nullptr || !interrupt->triggered());
  // A break before the first item says nothing about the page's size, but a server that ran out of time does.
  if (broke_off_ && !arrived.empty()) limit_ = std::max(1, std::min(limit_, static_cast<int>(arrived.size())) / 2);
  if (reply.code == 504) limit_ = std::max(1, limit_ / 2);
  if (!reply.ok()) {
    delivered_.insert(arrived.begin(), arrived.end());
    co_return take_refusal(std::move(reply));
  }
  try {
    take_envelope(splitter.envelope());
  } catch (const base::Error& error) {
    start_over();
    co_return Reply{.failure = error.what()};
  }
  limit_ += std::min(limit_, selection_.page_size - limit_);
  reply.body = version_;
  co_return reply;
}

void Pager::take_envelope(const std::string& envelope) {
  // Absence from a list has consequences, so nothing else may pass for an empty one.
  const Json page = base::parse_json(envelope);
  const Json* listed = base::find(page, {"items"});
  if (listed == nullptr || !(listed->is_array() || listed->is_null())) base::fail("the reply is not a list");
  if (std::ranges::any_of(base::items(*listed), [](const Json& item) { return item != Json(0); }))
    base::fail("the list holds something that is not an object");
  const auto token = base::text(page, {"metadata", "continue"});
  if (!token.empty() && token == token_) base::fail("the server sends the same page again and again");
  if (at_start()) version_ = version_of(page);
  token_ = token;
}

Reply Pager::take_refusal(Reply reply) {
  const Json status = reply.status();
  // With its 410 a server offers to go on from the same item, in the present.
  if (const auto offer = base::text(status, {"metadata", "continue"});
      reply.code == 410 && !at_start() && !offer.empty() && offer != token_) {
    token_ = offer;
    consistent_ = false;
    return {.code = 200, .body = version_};
  }
  // The token may be the cause, as it is for a server that was restored from a backup.
  if (reply.code == 410 || (!status.is_null() && reply.code != 401 && reply.code != 429 && reply.code != 503))
    start_over();
  return reply;
}

void Pager::start_over() {
  token_.clear();
  delivered_.clear();
  consistent_ = true;
}

Task<Reply> list(Client& client, Selection selection, ItemHandler each, Interrupt* interrupt) {
  Pager pager(client, std::move(selection));
  for (int breaks = 0;;) {
    const Reply reply = co_await pager.next_page(each, interrupt);
    breaks = reply.ok() ? 0 : breaks + 1;
    if (reply.ok() ? pager.at_start() : !pager.broke_off() || breaks > kMostBreaksOfAPage) co_return reply;
  }
}

}  // namespace kube
