#include "controller/record_keeper.hpp"

#include "base/log.hpp"
#include "base/metrics.hpp"
#include "kube/errors.hpp"
#include "kube/object.hpp"

namespace controller {
namespace {

using namespace std::chrono_literals;

constexpr base::Duration kTimeToGather = 1s;
// A webhook that hangs on Secrets must not hold up the very rollback that would remove it.
constexpr base::Duration kLongestWaitForTheRecord = 5s;
constexpr unsigned kTriesBeforeGoingWithout = 4;

}  // namespace

base::Task<> RecordKeeper::run(Listeners listeners) {
  listeners_ = std::move(listeners);
  cache_.store.listeners.row_changed = [this](store::Table table, std::string_view key) {
    if (term_ != 0) record_.note_change(table, key);
    if (term_ != 0 && record_.has_changes()) news_.set();
  };
  for (set_standing({});; set_standing({})) {
    while (listeners_.term().number == 0) co_await news_.wait();
    term_ = listeners_.term().number;
    co_await serve_term(listeners_.term());
    term_ = 0;
    watch_.reset();
    written_.notify_all();
  }
}

base::Task<> RecordKeeper::serve_term(Term term) {
  is_doubted_ = true;
  for (unsigned failures = 0; listeners_.term().number == term.number;) {
    try {
      if (is_doubted_) co_await read(term);
      const bool has_garbage = std::ranges::any_of(
          seen_, [&](const auto& name) { return name != record_.secrets.head_name() && !record_.has_part(name); });
      if (!writes_ || (!record_.has_changes() && !record_.is_untidy() && !has_garbage && needed_ <= ended_)) {
        set_standing({true, standing_.vouches});
        if (!is_doubted_) co_await news_.wait();
      } else {
        const bool was_quiet = !record_.has_changes();
        if (needed_ <= ended_ && !standing_.is_failing) co_await hurry_.wait_for(kTimeToGather);
        if (listeners_.term().number == term.number && !is_doubted_)
          co_await write(was_quiet && !record_.has_changes());
      }
      is_doubted_ |= seen_version_ > record_.secrets.head_version();
      seen_version_ = 0;
      failures = 0;
      continue;
    } catch (const base::Error& error) {
      is_doubted_ = true;
      // A conflict only says that the record must be read again.
      const bool is_lasting =
          ++failures >= kTriesBeforeGoingWithout || error.cause() == nullptr || error.cause()->code == 403;
      if (is_lasting && member_.link_up() && listeners_.term().number == term.number) {
        if (!standing_.is_failing)
          base::log::warn("the record in the member cannot be kept, so no other node can take over without the hub",
                          {{"cause", error.what()}});
        if (!standing_.is_read && term.store_is_stale) record_.rows.forget_releases();
        if (!standing_.is_read && term.store_is_stale) listeners_.cache_replaced();
        record_.start_over();
        set_standing({true, standing_.vouches, true});
      }
    }
    co_await member_.pause(base::Backoff{.first = 100ms, .longest = 15s}.delay(failures));
  }
}

base::Task<> RecordKeeper::read(const Term& term) {
  is_doubted_ = false;
  const bool is_first = !standing_.is_read;
  const bool had_record = record_.secrets.head_version() != 0;
  Record::Found found;
  try {
    found = co_await record_.read(standing_.is_failing || (is_first && term.record_is_behind));
    if (!found.exists && had_record && !is_first && !standing_.is_failing)
      base::log::warn("the record in the member has been deleted; it will be rebuilt");
  } catch (const UnusableRecord& error) {
    base::log::warn("the record in the member cannot be used; it will be rebuilt", {{"cause", error.what()}});
  }
  // A store that another has overtaken is worse than none.
  const bool forgets = is_first && !found.exists && term.store_is_stale;
  if (forgets) record_.rows.forget_releases();
  if (!found.exists) record_.start_over();
  if (found.restored) base::log::info("the member's record is later than the store, and takes its place");
  for (const auto& [name, entry] : cache_.entries()) {
    if (is_first && found.has_contents && entry->stored.body != 0) entry->stored.outdated = false;
  }
  if (forgets || found.restored) listeners_.cache_replaced();
  if (!watch_) watch();
  set_standing({true, standing_.vouches || found.has_contents, standing_.is_failing});
}

base::Task<> RecordKeeper::write(bool tidies) {
  const std::uint64_t number = ++begun_;
  co_await record_.write(tidies);
  ended_ = number;
  written_.notify_all();
  if (standing_.is_failing) base::log::info("the record in the member is kept again");
  set_standing({true, standing_.vouches});
  for (const std::string& name : std::set(seen_)) {
    if (!tidies || needed_ > ended_ || name == record_.secrets.head_name() || record_.has_part(name)) continue;
    co_await record_.secrets.remove(name);
    seen_.erase(name);
  }
}

void RecordKeeper::watch() {
  const auto changed = [this](kube::Change change, const base::Json& secret) {
    const std::string name(kube::name_of(secret));
    const bool is_head = name == record_.secrets.head_name();
    const bool is_deleted = change == kube::Change::deleted;
    is_deleted ? void(seen_.erase(name)) : void(seen_.insert(name));
    if (is_head && !is_deleted) seen_version_ = kube::version_number(kube::version_of(secret));
    is_doubted_ |= is_deleted && (is_head ? record_.secrets.head_version() != 0 : record_.has_part(name));
    news_.set();
  };
  // A list after the first follows an outage, and the member may have been restored from a backup meanwhile.
  const auto finished = [this, is_first = true]() mutable {
    is_doubted_ |= !std::exchange(is_first, false);
    news_.set();
  };
  watch_.emplace(
      member_, record_.secrets.selection(),
      kube::WatchHandlers{.list_started = [this] { seen_.clear(); }, .changed = changed, .list_finished = finished});
}

void RecordKeeper::read_again() {
  is_doubted_ = true;
  news_.set();
}

RecordKeeper::Standing RecordKeeper::standing() const {
  return term_ != 0 && listeners_.term().number == term_ ? standing_ : Standing();
}

void RecordKeeper::set_standing(Standing standing) {
  base::metrics::gauge("worksync_record_failing", "1 while the leader cannot keep its record in the member.")
      .Set(standing.is_failing ? 1 : 0);
  if (standing.is_failing) written_.notify_all();
  if (std::exchange(standing_, standing) != standing) listeners_.standing_changed();
}

std::optional<base::Task<>> RecordKeeper::before_write(const WorkEntry& entry) {
  if (standing_.is_failing) return std::nullopt;
  const WorkEntryPtr list = cache_.list_of(entry);
  // A Work's first generation is landing for the first time, and losing that loses nothing. A set's first
  // start says that it is being installed, which does count.
  const bool is_ahead = record_.is_ahead(entry).value_or(false) || (list && record_.is_ahead(*list).value_or(true));
  if (!is_ahead && begun_ == ended_) return std::nullopt;
  if (!is_ahead && !list && !record_.is_ahead(entry)) return std::nullopt;
  record_.note_change(store::Table::records, entry.name);
  if (list) record_.note_change(store::Table::records, list->name);
  return flush();
}

base::Task<> RecordKeeper::flush() {
  const std::uint64_t needed = needed_ = begun_ + 1;
  news_.set();
  hurry_.set();
  const auto deadline = base::Clock::now() + kLongestWaitForTheRecord;
  while (ended_ < needed && term_ != 0 && writes_ && !standing_.is_failing && base::Clock::now() < deadline)
    co_await written_.wait_until(deadline);
}

}  // namespace controller
