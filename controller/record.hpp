#pragma once

#include <map>
#include <set>

#include "controller/record_rows.hpp"
#include "controller/record_secrets.hpp"

namespace controller {

// The copy in the member of what a store must not lose. It is a log of rows: a change is appended, and a segment with
// rows that have been overruled is rewritten when all is quiet. Each task throws as RecordSecrets' do.
class Record {
 public:
  Record(kube::Client& member, const config::Settings& settings, WorkCache& cache)
      : secrets(member, settings), rows(cache, settings.leader_election.enabled), cache_(cache) {}

  struct Found {
    bool exists = false;
    // The head was later than the store, which now has its rows.
    bool restored = false;
    // A node needs nothing else to act on it.
    bool has_contents = false;
  };
  // Of the store and the head, the later one wins. With `is_behind_member` the head is known to lack changes, and
  // loses.
  base::Task<Found> read(bool is_behind_member);
  // The next write makes the record anew from the store, which counts as later than any head from now on.
  void start_over();

  void note_change(store::Table table, std::string_view key);
  [[nodiscard]] bool has_changes() const { return !changed_.empty() || head_is_due_; }
  // Whether the Work's row is not what the record has. Empty if it has no row, and none is due before a
  // write.
  [[nodiscard]] std::optional<bool> is_ahead(const WorkEntry& entry) const;
  // `tidies`: also rewrites the segments that have overruled rows.
  base::Task<> write(bool tidies);
  [[nodiscard]] bool is_untidy() const;
  [[nodiscard]] bool has_part(std::string_view name) const;

  RecordSecrets secrets;
  RecordRows rows;

 private:
  // Segments are numbered in the order of their writing. The head's own rows have this number.
  static constexpr unsigned kInHead = 0;
  struct Place {
    std::uint64_t hash = 0;
    unsigned segment = kInHead;
  };
  struct Segment {
    RecordSecrets::Segment parts;
    bool has_dead_rows = false;
  };

  void index_rows(std::string_view text, unsigned segment, store::Store* gathered);
  void take_changes();
  void take_change(const std::string& key);
  void mark_dead(const Place& place);
  [[nodiscard]] std::int64_t stored_sequence() const;
  [[nodiscard]] std::int64_t next_sequence() const;

  WorkCache& cache_;
  std::unordered_map<std::string, Place> places_;
  std::map<unsigned, Segment> segments_;
  unsigned last_segment_ = kInHead;
  std::set<std::string, std::less<>> changed_;
  bool head_is_due_ = false;
};

}  // namespace controller
