#pragma once

#include <list>
#include <memory>
#include <string>

#include "net/connection.hpp"

namespace net {

// The connections to one server and their deadlines. One timer serves them all, since arming a timer for each
// request would cost a system call.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  struct Slot {
    Connection connection;
    bool opened = false;
    bool busy = true;
    bool streaming = false;
    bool timed_out = false;
    bool retired = false;
    base::Clock::time_point deadline = base::Clock::time_point::max();
  };

  // The connection that rested least, or a slot for a new one.
  Slot& take();
  // A slot for a server other than the pool's, whose connection is not kept.
  Slot& take_single_use();
  void give_back(Slot& slot);
  void set_deadline(Slot& slot, base::Duration from_now);

  // Closes the idle connections and the streams. Other requests may finish, but their connections are not kept.
  void retire(const std::string& reason);
  void close_all(const std::string& reason);

 private:
  static base::Task<> enforce_deadlines(std::shared_ptr<Pool> self);
  void sweep();

  std::list<Slot> slots_;
  base::Clock::time_point next_sweep_ = base::Clock::time_point::max();
  base::Signal sooner_;
  bool enforcing_ = false;
};

}  // namespace net
