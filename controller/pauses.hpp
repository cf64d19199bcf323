#pragma once

#include <map>

#include "cluster/pause_lease.hpp"
#include "config/settings.hpp"
#include "controller/work_cache.hpp"
#include "kube/watch.hpp"

namespace controller {

// Which Works the site has paused: by a command, which writes to a Lease, or by an annotation on one of their objects.
class Pauses {
 public:
  Pauses(kube::Client& member, const config::Settings& settings, const WorkCache& cache)
      : member_(member), cache_(cache), place_(settings.cluster.name, settings.leader_election.ns) {}

  struct Listeners {
    // A pause has begun or ended, or is_known() has turned true.
    std::function<void()> changed;
    // This agent is the one that acts, and no pass that began before a pause is still writing.
    std::function<bool()> acts;
    std::function<bool()> have_taken_hold;
  };
  // Never returns.
  base::Task<> follow(Listeners listeners);
  // In place of follow(), for a command. Throws base::Error.
  base::Task<> read_once();
  // After `acts` has changed its mind.
  void reconsider() { news_.set(); }

  // False until the Lease has been read, also after an outage. Nothing may be written meanwhile.
  [[nodiscard]] bool is_known() const { return known_; }
  // Why the Work is paused, for the user. Empty if it is not. A pause on any Work of a set holds all of them.
  [[nodiscard]] std::string of(const WorkEntry& entry) const;

  // What was last seen of an object, or null.
  void note(const std::string& key, const base::Json& live);
  // The same for a read that the watch may have overtaken, and which must therefore end no pause.
  void note_if_annotated(const std::string& key, const base::Json& live);
  [[nodiscard]] bool is_annotated(const std::string& key) const { return annotated_.contains(key); }

 private:
  void take(const base::Json& lease);
  void end_doubt();

  kube::Client& member_;
  const WorkCache& cache_;
  cluster::PauseLease place_;
  Listeners listeners_;
  base::Json lease_;
  std::vector<cluster::Pause> commanded_;
  // By the object's key.
  std::map<std::string, std::string, std::less<>> annotated_;
  bool known_ = false;
  bool listed_ = false;
  base::Event news_;
};

}  // namespace controller
