#include "hub/listing.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/object.hpp"
#include "release/envelope.hpp"
#include "status/work_status.hpp"
#include "work/names.hpp"

namespace hub {
namespace {

using base::Json;
using ReleaseState = release::Report::State;

constexpr std::string_view kHistoryKey = "history";
constexpr std::size_t kLongestHistory = 10;
// Or whoever edited the history could make every later list too large.
constexpr std::size_t kLongestHistoryField = 1000;

base::Array history_in(const Json& data) {
  const Json entries = base::parse_json_or_null(base::text(data, {kHistoryKey}));
  base::Array history;
  for (const Json& entry : base::items(entries)) {
    if (history.size() == kLongestHistory) break;
    base::Object known;
    for (const std::string_view key : {"name", "time", "user", "message", "state"})
      known[key] = base::shortened(base::text(entry, {key}), kLongestHistoryField);
    history.push_back(std::move(known));
  }
  return history;
}

}  // namespace

Listing Listing::of(const Json& work) {
  const Json& data = release::list_data(base::at(work, {"spec", "workload"}));
  const auto envelope = base::text(data, {release::kEnvelopeKey});
  const auto generation = base::integer(work, {"metadata", "generation"});
  const auto is_current = [&](std::string_view type) {
    return base::integer(kube::condition(work, type), {"observedGeneration"}) >= generation;
  };
  Listing listing{.is_signed = !envelope.empty(),
                  .report = release::report_in(base::at(work, {"status"})),
                  .history = history_in(data)};
  listing.report_is_current = listing.report && is_current(status::kReady);
  // An earlier agent's report may still be there, if the site has gone back to one that ignores lists.
  listing.agent_ignores_lists =
      status::why_false(base::at(work, {"status"}), status::kDispatching) == "SuspendDispatching" &&
      (!listing.report || (!listing.report_is_current && is_current(status::kDispatching)));
  if (work.is_null()) return listing;
  try {
    listing.list = release::list_from(listing.is_signed ? release::open_envelope(envelope, {}).payload
                                                        : std::string(base::text(data, {release::kListKey})));
  } catch (const base::Error&) {
    return listing;
  }
  listing.is_intact = release::set_listed_by(work) == listing.list->set && !kube::is_terminating(work) &&
                      kube::namespace_of(work) == work::execution_space(listing.list->site) &&
                      base::flag(work, {"spec", "suspendDispatching"});
  return listing;
}

bool Listing::names(std::string_view work) const {
  return list && std::ranges::binary_search(list->members, work, std::less<>(), &release::Member::work);
}

release::Report Listing::verdict() const {
  release::Report verdict = report.value_or(release::Report());
  // A site that refuses a list may not have read its name.
  if (list) verdict.wanted = list->name;
  if (report_is_current) return verdict;
  verdict.state = ReleaseState::behind;
  verdict.cause =
      list ? "the site has not reported on this release" : "the list on the hub is unreadable; publish again";
  verdict.needs_new_list = verdict.all_as_listed = false;
  return verdict;
}

bool Listing::serves_for(const release::List& wanted, bool signs) const {
  if (!list || !is_intact || is_signed != signs || verdict().needs_new_list || list->members != wanted.members)
    return false;
  // A site that gets nothing is not told so again with each release.
  return wanted.members.empty() ||
         (list->name == wanted.name && list->trial == wanted.trial && list->suspended == wanted.suspended);
}

std::int64_t Listing::next_sequence(base::WallTime now, bool signs) const {
  const std::int64_t clock = std::chrono::floor<std::chrono::milliseconds>(now).time_since_epoch().count();
  const std::int64_t highest = std::max(list ? list->sequence : 0, report ? report->sequence : 0);
  return signs || highest < clock ? clock : std::min(highest, INT64_MAX - 1) + 1;
}

Json Listing::successor(const release::List& wanted, std::string_view signature, const Provenance& provenance) const {
  base::Array entries = history;
  if (entries.empty() || !list || list->id() != wanted.id()) {
    entries = with_newest_state(std::move(entries), agent_ignores_lists ? "Unknown" : verdict().state_name());
    entries.insert(entries.begin(), base::Object{{"name", wanted.name},
                                                 {"time", base::timestamp(provenance.time)},
                                                 {"user", provenance.user},
                                                 {"message", provenance.message}});
    if (entries.size() > kLongestHistory) entries.pop_back();
  }
  const std::string text = release::to_text(wanted);
  base::Object data;
  data[signature.empty() ? release::kListKey : release::kEnvelopeKey] =
      signature.empty() ? text : release::to_envelope(text, signature);
  data[kHistoryKey] = base::to_json(entries);
  return release::list_work(wanted.site, wanted.set, std::move(data));
}

base::Array with_newest_state(base::Array history, std::string_view state) {
  if (!history.empty()) base::ensure(history.front(), {"state"}) = state;
  return history;
}

release::Report judge_by_members(const release::List& list,
                                 const std::function<Rollout(const release::Member&)>& rollout) {
  // In the order of RolloutState, which runs from the best to the worst.
  constexpr std::array kStates{ReleaseState::ready, ReleaseState::progressing, ReleaseState::behind, ReleaseState::held,
                               ReleaseState::failed};
  Rollout worst{RolloutState::ready};
  for (const auto& member : list.members) {
    if (Rollout each = rollout(member); each.state > worst.state) worst = std::move(each);
  }
  return {.running = worst.state <= RolloutState::progressing ? list.name : "",
          .wanted = list.name,
          .state = kStates.at(static_cast<std::size_t>(worst.state)),
          .cause = std::move(worst.cause)};
}

}  // namespace hub
