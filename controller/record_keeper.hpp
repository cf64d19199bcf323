#pragma once

#include "controller/record.hpp"
#include "kube/watch.hpp"

namespace controller {

// Reads the record at the start of each term as the leader, keeps it up to date, and rebuilds it when it is harmed.
class RecordKeeper {
 public:
  RecordKeeper(kube::Client& member, const config::Settings& settings, WorkCache& cache)
      : member_(member), writes_(settings.controllers.execution), cache_(cache), record_(member, settings, cache) {}

  // What the leader's Lease says when a term begins.
  struct Term {
    // 0 while this agent does not lead.
    unsigned number = 0;
    // Another store has had a newer list of Works, and its agent could not write the record.
    bool store_is_stale = false;
    bool record_is_behind = false;
  };
  struct Standing {
    // Nothing may be written to the member before this.
    bool is_read = false;
    // The store has all that the last leader knew.
    bool vouches = false;
    // The agent goes on without a record.
    bool is_failing = false;

    bool operator==(const Standing&) const = default;
  };
  struct Listeners {
    std::function<Term()> term;
    std::function<void()> standing_changed;
    // The cache has other Works now, and their source must list again.
    std::function<void()> cache_replaced;
  };

  // Never returns.
  base::Task<> run(Listeners listeners);
  // After the term has changed.
  void reconsider() { news_.set(); }
  // After the store has lost its content.
  void read_again();
  [[nodiscard]] Standing standing() const;

  // To be awaited before a write to the member for this Work. Empty if the record already has what that write acts on.
  std::optional<base::Task<>> before_write(const WorkEntry& entry);
  // Until all changes so far are in the record, or it is clear that they cannot be soon.
  base::Task<> flush();

 private:
  base::Task<> serve_term(Term term);
  base::Task<> read(const Term& term);
  base::Task<> write(bool tidies);
  void watch();
  void set_standing(Standing standing);

  kube::Client& member_;
  const bool writes_;
  WorkCache& cache_;
  Record record_;
  Listeners listeners_;
  unsigned term_ = 0;
  Standing standing_;
  // Somebody else may have changed the record.
  bool is_doubted_ = false;
  std::optional<kube::Watch> watch_;
  // The record's Secrets that the watch has shown, and the head's version there.
  std::set<std::string, std::less<>> seen_;
  std::uint64_t seen_version_ = 0;
  // Count writes. A waiter needs one that begins after it has asked.
  std::uint64_t begun_ = 0;
  std::uint64_t ended_ = 0;
  std::uint64_t needed_ = 0;
  base::Event news_;
  base::Event hurry_;
  base::Signal written_;
};

}  // namespace controller
