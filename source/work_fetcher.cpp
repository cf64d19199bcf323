#include "source/work_fetcher.hpp"

#include "base/text.hpp"
#include "kube/object.hpp"

namespace source {
namespace {

using base::Json;
using base::Task;

// On a link that drops, many transfers side by side would each be cut before its end. So a cut narrows the lanes, and
// each success widens them again.
constexpr int kWidestLane = 32;
constexpr int kNarrowestLane = 1;
constexpr std::size_t kFewestForAList = 16;
// A Work that the hub will not give must not hold up every deletion.
constexpr unsigned kRefusalsAwaited = 3;

}  // namespace

WorkFetcher::WorkFetcher(kube::Client& hub, std::string path, Deliver deliver, std::function<void()> progressed)
    : hub_(hub),
      path_(std::move(path)),
      deliver_(std::move(deliver)),
      progressed_(std::move(progressed)),
      most_in_flight_(kWidestLane),
      retry_("fetching Works from the hub", {}, hub) {}

void WorkFetcher::want(kube::Change change, const Json& metadata) {
  const auto [place, is_new] = wanted_.try_emplace(std::string(kube::name_of(metadata)));
  Wanted& wanted = place->second;
  if (is_new) wanted_since_.insert(wanted.since = base::Clock::now());
  if (is_new || change == kube::Change::listed) wanted.change = change;
  wanted.version = kube::version_number(kube::version_of(metadata));
  wanted.listed = true;
  if (change != kube::Change::listed) line_up(place->first, wanted);
  start_more();
}

void WorkFetcher::forget(std::string_view name) {
  const auto found = wanted_.find(name);
  if (found == wanted_.end()) return;
  if (found->second.refusals < kRefusalsAwaited) wanted_since_.erase(wanted_since_.find(found->second.since));
  wanted_.erase(found);
  progressed_();
}

void WorkFetcher::list_started() {
  for (auto& [name, wanted] : wanted_) wanted.listed = false;
}

void WorkFetcher::list_finished(std::size_t listed) {
  for (auto each = wanted_.begin(); each != wanted_.end();) {
    const auto& [name, wanted] = *each++;
    if (!wanted.listed) forget(std::string(name));
  }
  // A list would bring the stored Works again too.
  if (wanted_.size() < kFewestForAList || wanted_.size() * 10 < listed * 9) return line_up_all();
  if (!std::exchange(listing_whole_, true)) base::spawn(fetch_by_list());
}

base::Clock::time_point WorkFetcher::complete_until() const {
  return wanted_since_.empty() ? base::Clock::time_point::max() : *wanted_since_.begin();
}

void WorkFetcher::line_up(const std::string& name, Wanted& wanted) {
  if (!std::exchange(wanted.in_hand, true))
    (wanted.change == kube::Change::listed ? backlog_ : fresh_).waiting.push_back(name);
}

void WorkFetcher::line_up_all() {
  for (auto& [name, wanted] : wanted_) {
    if (!listing_whole_) line_up(name, wanted);
  }
  start_more();
}

void WorkFetcher::start_more() {
  for (Lane* lane : {&fresh_, &backlog_}) {
    for (; !lane->waiting.empty() && lane->in_flight < most_in_flight_; lane->waiting.pop_front()) {
      if (!wanted_.contains(lane->waiting.front())) continue;
      ++lane->in_flight;
      base::spawn(fetch(std::move(lane->waiting.front()), lane));
    }
  }
}

Task<> WorkFetcher::fetch(std::string name, Lane* lane) {
  const kube::Reply reply = co_await hub_.get(path_ + "/" + base::url_escape(name));
  std::optional<base::Error> failure;
  try {
    // If it is gone, the watch says so.
    if (!reply.object_missing()) reply.require_ok();
    reply.ok() ? base::with_parsed(reply.body, [this](const Json& work) { take(work); }) : forget(name);
  } catch (const base::Error& error) {
    failure = error;
  }
  most_in_flight_ = reply.unanswered() ? kNarrowestLane : std::min(most_in_flight_ + 1, kWidestLane);
  failure ? retry_.failed(*failure) : retry_.succeeded();
  auto found = wanted_.find(name);
  if (found != wanted_.end() && failure && !reply.unanswered() && ++found->second.refusals == kRefusalsAwaited) {
    wanted_since_.erase(wanted_since_.find(found->second.since));
    progressed_();
  }
  // While the hub is away its place stays taken, so that the others do not fail in turn.
  const bool keeps_place = failure && !hub_.link_up();
  if (!keeps_place) --lane->in_flight;
  start_more();
  if (found != wanted_.end()) co_await retry_.pause(base::Backoff{}.delay(++found->second.failures));
  if (keeps_place) --lane->in_flight;
  if (found = wanted_.find(name); found != wanted_.end()) {
    found->second.in_hand = false;
    line_up(name, found->second);
  }
  start_more();
}

Task<> WorkFetcher::fetch_by_list() {
  kube::Pager pager(hub_, {.path = path_});
  const kube::ItemHandler each = [this](const Json& work) { take(work); };
  for (bool more = true; more && !wanted_.empty();) {
    const kube::Reply reply = co_await pager.next_page(each, nullptr);
    more = reply.ok() ? !pager.at_start() : reply.unanswered();
    // After a cut on the first page, what arrived would come again.
    if (!reply.ok() && pager.at_start()) break;
    if (!reply.ok()) co_await retry_.pause(std::chrono::seconds(1));
  }
  listing_whole_ = false;
  most_in_flight_ = wanted_.empty() ? most_in_flight_ : kNarrowestLane;
  line_up_all();
}

void WorkFetcher::take(const Json& work) {
  const auto found = wanted_.find(kube::name_of(work));
  if (found == wanted_.end() || kube::version_number(kube::version_of(work)) < found->second.version) return;
  deliver_(found->second.change, work);
  forget(kube::name_of(work));
}

}  // namespace source
