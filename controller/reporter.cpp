#include "controller/reporter.hpp"

#include "status/work_status.hpp"

namespace controller {
namespace {

using base::Json;
using base::Task;

// A Work cannot be repaired while its pass waits, so a write that takes longer goes on by itself.
constexpr base::Duration kLongestWaitForTheHub = std::chrono::seconds(2);
// Without the right to patch, each try sends the whole Work over a link that may be too slow ever to carry it in time.
constexpr base::Backoff kFinalizerBackoff{.first = std::chrono::seconds(1), .longest = std::chrono::hours(6)};
constexpr unsigned kTriesBeforeAWarning = 2;

bool is_too_much_for_the_hub(const base::Error& error) {
  const int code = error.cause() != nullptr ? error.cause()->code : 0;
  return code == 413 || code == 422 ||
         (code == 500 && std::string_view(error.what()).find("large") != std::string::npos);
}

void note_report_taken(WorkEntry::AtSource& at_source, std::uint64_t status, std::uint64_t version) {
  // The watch may have shown something newer already.
  if (version >= at_source.seen.version) at_source.status = status;
  if (version <= at_source.seen.version) return;
  at_source.seen.version = version;
  at_source.seen.status_writers = 0;
}

}  // namespace

Task<> Reporter::report(WorkEntry& entry, base::Duration rest_between, Requeue& requeue) {
  if (const auto earlier = reports_.find(entry.name); earlier != reports_.end()) {
    if (!take_outcome(entry, *earlier->second, requeue)) co_return;
  }
  if (!entry.has_unreported_status() || entry.at_source.awaited || !is_online(requeue)) co_return;
  const auto rest = std::chrono::ceil<base::Duration>(entry.at_source.reported_at + rest_between - base::Clock::now());
  if (rest.count() > 0) co_return requeue.come_back_in(rest);
  const auto write = reports_[entry.name] = std::make_shared<Write>();
  base::spawn(send_report(cache_.find(entry.name), write));
  co_await write->ended.wait_for(kLongestWaitForTheHub);
  take_outcome(entry, *write, requeue);
}

bool Reporter::take_outcome(const WorkEntry& entry, const Write& report, Requeue& requeue) {
  if (!report.has_ended) {
    requeue.awaits_hub = true;
    requeue.come_back_in(kLongestWaitForTheHub);
    return false;
  }
  const auto alive_until_return = reports_.extract(entry.name);
  if (report.error) std::rethrow_exception(report.error);
  if (!report.has_succeeded) requeue.fail();
  return report.has_succeeded;
}

Task<> Reporter::send_report(WorkEntryPtr entry, std::shared_ptr<Write> write) {
  try {
    write->has_succeeded = co_await write_status(*entry);
  } catch (const std::exception&) {
    write->error = std::current_exception();
  }
  write->has_ended = true;
  write->ended.set();
  // No pass will come for the outcome.
  if (entry->at_source.gone) reports_.erase(entry->name);
}

Task<bool> Reporter::write_status(WorkEntry& entry) {
  // The watch has had a turn since the pass looked.
  if (entry.at_source.gone || entry.at_source.awaited) co_return true;
  const auto sent = entry.stored.status;
  const std::string version = std::to_string(entry.at_source.seen.version);
  const Json status = cache_.status(entry);
  if (!status.is_object()) co_return true;
  entry.at_source.reported_at = base::Clock::now();
  std::optional<std::string> written;
  try {
    written = co_await source_.write_status(entry.name, version, status);
  } catch (const base::Error& error) {
    if (!is_too_much_for_the_hub(error)) throw;
    base::log::warn("the hub refuses a Work's status, so its objects' own statuses are left out",
                    {{"work", entry.name}, {"cause", error.what()}});
  }
  if (!written) {
    const Json shorter = status::without_reflected_statuses(status);
    written = co_await source_.write_status(entry.name, version, shorter);
  }
  // After a conflict or a deletion the watch brings the news.
  if (written->empty()) co_return false;
  note_report_taken(entry.at_source, sent, kube::version_number(*written));
  // The Event waits until the hub answers: the release may have cut the uplink, and a restart loses queued Events.
  if (status::why_false(status, status::kApplied) == status::kRolledBack &&
      std::exchange(entry.stored.rollback_unannounced, false))
    recorder_.announce_rollback(cache_.work(entry), status);
  co_return true;
}

Task<bool> Reporter::add_finalizer(WorkEntry& entry, Requeue& requeue) {
  requeue.unfinished = true;
  if (mode_ != Mode::online || !awaiting_finalizer_.insert(&entry).second) co_return false;
  const auto first_try = std::make_shared<Write>();
  base::spawn(keep_adding_finalizer(cache_.find(entry.name), first_try));
  co_await first_try->ended.wait_for(kLongestWaitForTheHub);
  co_return first_try->has_succeeded;
}

Task<> Reporter::keep_adding_finalizer(WorkEntryPtr entry, std::shared_ptr<Write> first_try) {
  for (unsigned failures = 0; !first_try->has_succeeded && mode_ == Mode::online && !entry->at_source.gone &&
                              !entry->is_deleted() && !entry->stored.finalizer_settled;) {
    try {
      const Json stored = cache_.whole(*entry);
      co_await source_.set_finalizer(stored, true);
      first_try->has_succeeded = true;
    } catch (const base::Error& error) {
      if (++failures == kTriesBeforeAWarning)
        base::log::warn("a Work cannot be given its finalizer, so deleting it would leave its objects in place",
                        {{"work", entry->name}, {"cause", error.what()}});
    }
    first_try->ended.set();
    if (!first_try->has_succeeded) co_await base::sleep(kFinalizerBackoff.delay(failures));
  }
  awaiting_finalizer_.erase(entry.get());
}

Task<> Reporter::finish_deletion(WorkEntry& entry, Requeue& requeue) {
  if (entry.stored.absent || entry.stored.from_folder) {
    // A hub would now say that the Work is gone. Its revisions stay while a rollback may want them.
    if (entry.stored.from_folder && !is_online(requeue)) co_return;
    entry.stored.absent = true;
    if (!cache_.is_needed(entry)) cache_.drop(entry);
    co_return;
  }
  const Json stored = cache_.whole(entry);
  if (is_online(requeue)) co_await source_.set_finalizer(stored, false);
}

bool Reporter::is_online(Requeue& requeue) const {
  requeue.unfinished |= mode_ != Mode::online;
  return mode_ == Mode::online;
}

}  // namespace controller
