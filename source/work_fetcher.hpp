#pragma once

#include <deque>
#include <map>
#include <set>

#include "kube/retry.hpp"
#include "kube/watch.hpp"

namespace source {

// Brings the Works that are wanted whole: side by side, or by one compressed list when that is nearly all of them.
class WorkFetcher {
 public:
  using Deliver = std::function<void(kube::Change, const base::Json& work)>;

  // `path` is the collection's. `progressed` is called when complete_until() may have moved on.
  WorkFetcher(kube::Client& hub, std::string path, Deliver deliver, std::function<void()> progressed);

  // The Work, at the version of this metadata or a later one. What a list wants waits for that list's end.
  void want(kube::Change change, const base::Json& metadata);
  void forget(std::string_view name);
  void list_started();
  void list_finished(std::size_t listed);

  [[nodiscard]] base::Clock::time_point complete_until() const;

 private:
  struct Wanted {
    std::uint64_t version = 0;
    base::Clock::time_point since;
    kube::Change change = kube::Change::updated;
    bool listed = true;
    // A request for it is under way, or it has its place in a lane.
    bool in_hand = false;
    unsigned failures = 0;
    // Those of them in which the hub answered.
    unsigned refusals = 0;
  };
  // The backlog of a list must not keep a fresh change waiting.
  struct Lane {
    std::deque<std::string> waiting;
    int in_flight = 0;
  };

  void line_up(const std::string& name, Wanted& wanted);
  void line_up_all();
  void start_more();
  base::Task<> fetch(std::string name, Lane* lane);
  base::Task<> fetch_by_list();
  void take(const base::Json& work);

  kube::Client& hub_;
  std::string path_;
  Deliver deliver_;
  std::function<void()> progressed_;
  std::map<std::string, Wanted, std::less<>> wanted_;
  // Of those that others wait for.
  std::multiset<base::Clock::time_point> wanted_since_;
  Lane fresh_;
  Lane backlog_;
  int most_in_flight_;
  bool listing_whole_ = false;
  kube::Retry retry_;
};

}  // namespace source
