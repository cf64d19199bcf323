#include "controller/record.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace controller {
namespace {

// The name of the value in the store: the sequence of the head that it last wrote or was filled from.
constexpr std::string_view kRecordSequence = "recordSequence";
// The same of the last head that it sent. A kill or a lost reply may have kept it from hearing that this was written.
constexpr std::string_view kSentSequence = "recordSequenceSent";
// Before compression. A lone change rewrites the head, so the head is kept small.
constexpr std::size_t kMostBytesInHead = 32 << 10;
constexpr std::size_t kBytesInASegment = 256 << 10;

}  // namespace

std::int64_t Record::stored_sequence() const {
  return base::parse_as<std::int64_t>(cache_.store.value(kRecordSequence)).value_or(0);
}

std::int64_t Record::next_sequence() const {
  return std::max<std::int64_t>(stored_sequence() + 1,
                                std::chrono::floor<base::Duration>(base::wall_now().time_since_epoch()).count());
}

base::Task<Record::Found> Record::read(bool is_behind_member) {
  const std::optional<RecordSecrets::Head> head = co_await secrets.read_head();
  if (!head || is_behind_member) co_return Found();
  const std::string sequence = std::to_string(head->sequence);
  if (sequence == cache_.store.value(kSentSequence) && head->sequence > stored_sequence())
    cache_.store.set_value(kRecordSequence, sequence);
  std::optional<store::Store> gathered;
  if (head->sequence > stored_sequence()) gathered = store::Store::blank();
  places_.clear();
  segments_.clear();
  for (const auto& parts : head->segments) {
    const std::string text = co_await secrets.read_segment(parts);
    segments_[++last_segment_] = {parts, !head->has_first_key};
    index_rows(text, last_segment_, gathered ? &*gathered : nullptr);
  }
  index_rows(head->rows, kInHead, gathered ? &*gathered : nullptr);
  try {
    if (gathered) rows.restore(*gathered);
  } catch (const base::Error& error) {
    throw UnusableRecord(error.what());
  }
  head_is_due_ =
      head->sequence < stored_sequence() || !head->has_first_key || head->has_contents != rows.has_contents();
  if (gathered) cache_.store.set_value(kRecordSequence, sequence);
  for (auto& key : rows.all_keys()) changed_.insert(std::move(key));
  for (const auto& [key, place] : places_) changed_.insert(key);
  co_return Found{.exists = true, .restored = gathered.has_value(), .has_contents = head->has_contents};
}

void Record::index_rows(std::string_view text, unsigned segment, store::Store* gathered) {
  store::each_row(text, [&](std::string_view key, std::string_view value) {
    if (key == RecordSecrets::kHeadRow) return;
    const auto [place, is_new] = places_.try_emplace(std::string(key));
    if (!is_new) mark_dead(place->second);
    place->second = {base::hash_text(value), segment};
    if (gathered != nullptr) RecordRows::gather(*gathered, key, value);
  });
}

void Record::start_over() {
  places_.clear();
  segments_.clear();
  head_is_due_ = true;
  for (auto& key : rows.all_keys()) changed_.insert(std::move(key));
  if (!cache_.entries().empty()) cache_.store.set_value(kRecordSequence, std::to_string(next_sequence()));
}

void Record::note_change(store::Table table, std::string_view key) {
  std::string row = rows.key_for(table, key);
  // A revision comes into the record with its Work's row.
  if (!row.empty() && (table != store::Table::revisions || places_.contains(row))) changed_.insert(std::move(row));
}

std::optional<bool> Record::is_ahead(const WorkEntry& entry) const {
  const std::string key = RecordRows::key_for(entry);
  const auto place = places_.find(key);
  if (place == places_.end())
    return entry.is_first_generation() || !rows.value_of(key) ? std::nullopt : std::optional(true);
  return base::hash_text(rows.value_of(key).value_or("")) != place->second.hash;
}

void Record::mark_dead(const Place& place) {
  if (place.segment != kInHead) segments_.at(place.segment).has_dead_rows = true;
}

void Record::take_changes() {
  for (const std::string& key : std::exchange(changed_, {})) {
    take_change(key);
    if (!places_.contains(key)) continue;
    for (const std::string& revision : rows.revisions_of(key)) {
      if (!places_.contains(revision)) take_change(revision);
    }
  }
}

void Record::take_change(const std::string& key) {
  const std::optional<std::string> value = rows.value_of(key);
  const auto place = places_.find(key);
  const bool is_there = place != places_.end();
  if (is_there ? value && base::hash_text(*value) == place->second.hash : !value) return;
  if (is_there) mark_dead(place->second);
  value ? void(places_[key] = {base::hash_text(*value)}) : void(places_.erase(place));
  head_is_due_ = true;
}

base::Task<> Record::write(bool tidies) {
  take_changes();
  if (!head_is_due_ && !(tidies && is_untidy())) co_return;
  head_is_due_ = false;
  if (std::ranges::none_of(places_, [](const auto& each) { return RecordRows::is_of_a_work(each.first); })) {
    // The other rows, such as the hub's rules, go into the head that comes with the next Work.
    for (auto& [key, place] : places_) place.segment = kInHead;
    segments_.clear();
    co_return co_await secrets.remove_head();
  }
  std::vector<std::string> due;
  for (auto& [key, place] : places_) {
    if (tidies && place.segment != kInHead && segments_.at(place.segment).has_dead_rows) place.segment = kInHead;
    if (place.segment == kInHead) due.push_back(key);
  }
  if (tidies) std::erase_if(segments_, [](const auto& each) { return each.second.has_dead_rows; });
  // Works' rows change far more often than revisions do, so they get segments of their own.
  std::ranges::sort(due);

  RecordSecrets::Head head{.has_contents = rows.has_contents()};
  for (std::size_t first = 0, index = 0; index < due.size(); ++index) {
    const std::optional<std::string> value = rows.value_of(due[index]);
    if (value) store::append_row(head.rows, due[index], *value);
    places_[due[index]].hash = base::hash_text(value.value_or(""));
    if (head.rows.size() < (index + 1 == due.size() ? kMostBytesInHead : kBytesInASegment)) continue;
    RecordSecrets::Segment parts = co_await secrets.write_segment(std::exchange(head.rows, {}));
    segments_[++last_segment_] = {std::move(parts)};
    for (; first <= index; ++first) places_[due[first]].segment = last_segment_;
  }
  for (const auto& [number, segment] : segments_) head.segments.push_back(segment.parts);
  const std::int64_t sequence = head.sequence = next_sequence();
  cache_.store.set_value(kSentSequence, std::to_string(sequence));
  cache_.store.commit();
  co_await secrets.write_head(std::move(head));
  cache_.store.set_value(kRecordSequence, std::to_string(sequence));
}

bool Record::is_untidy() const {
  return std::ranges::any_of(segments_, [](const auto& each) { return each.second.has_dead_rows; });
}

bool Record::has_part(std::string_view name) const {
  return std::ranges::any_of(segments_,
                             [&](const auto& each) { return std::ranges::count(each.second.parts, name) > 0; });
}

}  // namespace controller
