#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <unordered_map>

#include "base/async.hpp"
#include "interpret/operation.hpp"

namespace interpret {

// Keeps one script or webhook from tying up the agent's workers. Objects queue in three lanes by how their last call
// went, so that those which make it hang get in the way only of each other. When a lane's calls have stalled, the
// next one fails at once.
class Bulkhead {
 public:
  struct Options {
    // Calls at a time, for objects whose last call ended in time, and for those that have had none.
    std::size_t proven_calls = 1;
    std::size_t untried_calls = 1;
    // How long a call may run before those behind it give up.
    base::Duration patience{500};
    // How long an overrun is given as the answer to the very same question.
    base::Duration memory{0};
  };

  explicit Bulkhead(Options options) : options_(options) {}

  // Passes on what `call` gives or throws. Throws base::Error if it is not made.
  base::Task<base::Json> run(Question question, std::function<base::Task<base::Json>()> call);

 private:
  struct Lane {
    // When each running call began, oldest first.
    std::list<base::Clock::time_point> running;
    base::Clock::time_point troubled_until;
    base::Signal freed;
  };
  // An object's last call.
  struct Record {
    bool overran = false;
    std::uint64_t question = 0;
    base::Clock::time_point at;
  };

  base::Task<> wait_for_room(Lane& lane, std::size_t room);

  Options options_;
  Lane proven_;
  Lane untried_;
  Lane suspect_;
  std::unordered_map<std::uint64_t, Record> records_;
  std::string last_overrun_;
};

// A script or a webhook. Calls share it, so one that is replaced meanwhile lives until they end.
class Rule {
 public:
  using Answer = std::function<base::Task<base::Json>(Question)>;
  Rule(std::string name, Bulkhead::Options options, Answer answer)
      : name_(std::move(name)), bulkhead_(options), answer_(std::move(answer)) {}

  // Throws base::Error, which names the rule.
  base::Task<base::Json> ask(Question question);

 private:
  std::string name_;
  Bulkhead bulkhead_;
  Answer answer_;
};

// `origin` says where the script is from: "customization web".
std::shared_ptr<Rule> script_rule(std::string_view origin, std::string source, bool with_priority_class);

}  // namespace interpret
