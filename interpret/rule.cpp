#include "interpret/rule.hpp"

#include <boost/scope_exit.hpp>

#include "base/metrics.hpp"
#include "interpret/lua/script.hpp"
#include "kube/object.hpp"

namespace interpret {
namespace {

// For a while after a lane has stalled, few calls may wait in it.
constexpr base::Duration kTroubleLasts = std::chrono::minutes(1);
constexpr base::Duration kPatienceInTrouble{50};
// Nothing says when an object is gone, so past this many the records start afresh.
constexpr std::size_t kMostRecords = 50'000;

std::uint64_t subject_of(const Question& question) {
  const base::Json& object = *question.object;
  auto hash = static_cast<std::uint64_t>(question.operation);
  for (const auto part : {kube::kind_of(object), kube::namespace_of(object), kube::name_of(object)}) {
    hash = base::hash_text(part, hash);
  }
  return hash;
}

std::uint64_t fingerprint_of(const Question& question) {
  return base::hash_json(*question.object) +
         3 * (question.observed != nullptr ? base::hash_json(*question.observed) : 0);
}

constexpr int kMostScriptThreads = 8;

// Karmada pools its Lua states. Here each is new and is destroyed, so that nothing leaks from one call to the next.
void count_lua_state() {
  static auto& made = base::metrics::counter("pool_get_operation_total", "Lua states taken for a call.",
                                             {{"name", "luavm"}, {"from", "new"}});
  static auto& destroyed = base::metrics::counter("pool_put_operation_total", "Lua states given up after a call.",
                                                  {{"name", "luavm"}, {"to", "destroyed"}});
  made.Increment();
  destroyed.Increment();
}

base::Task<base::Json> on_script_thread(lua::ScriptCall call) {
  static int running = 0;
  static base::Signal finished;
  count_lua_state();
  while (running >= kMostScriptThreads) co_await finished.wait();
  ++running;
  BOOST_SCOPE_EXIT_ALL(&) {
    --running;
    finished.notify_one();
  };
  base::Json result;
  co_await base::off_loop([&] { result = lua::run_script(call); });
  co_return result;
}

}  // namespace

base::Task<base::Json> Bulkhead::run(Question question, std::function<base::Task<base::Json>()> call) {
  const auto subject = subject_of(question);
  const auto known = records_.find(subject);
  const bool untried = known == records_.end();
  const bool suspect = !untried && known->second.overran;
  if (suspect && base::Clock::now() < known->second.at + options_.memory &&
      known->second.question == fingerprint_of(question)) {
    throw base::Error(last_overrun_);
  }
  Lane& lane = untried ? untried_ : suspect ? suspect_ : proven_;
  co_await wait_for_room(lane, untried ? options_.untried_calls : suspect ? 1 : options_.proven_calls);

  const auto place = lane.running.insert(lane.running.end(), base::Clock::now());
  Record record;
  BOOST_SCOPE_EXIT_ALL(&) {
    lane.running.erase(place);
    lane.freed.notify_all();
    if (records_.size() >= kMostRecords) records_.clear();
    records_[subject] = record;
  };
  try {
    co_return co_await call();
  } catch (const Overrun& overrun) {
    last_overrun_ = overrun.what();
    record = {.overran = true, .question = fingerprint_of(question), .at = base::Clock::now()};
    lane.troubled_until = suspect_.troubled_until = record.at + kTroubleLasts;
    throw;
  }
}

base::Task<> Bulkhead::wait_for_room(Lane& lane, std::size_t room) {
  while (lane.running.size() >= room) {
    const auto now = base::Clock::now();
    const auto deadline = lane.running.back() + (now < lane.troubled_until ? kPatienceInTrouble : options_.patience);
    if (now >= deadline) {
      lane.troubled_until = now + kTroubleLasts;
      base::fail("not asked, because its calls for other objects are slow or hanging");
    }
    co_await lane.freed.wait_until(deadline);
  }
}

base::Task<base::Json> Rule::ask(Question question) {
  try {
    auto asking = bulkhead_.run(question, [this, question] { return answer_(question); });
    co_return co_await std::move(asking);
  } catch (const std::exception& error) {
    base::fail("{} by {} failed: {}", names_of(question.operation).webhook, name_, error.what());
  }
}

std::shared_ptr<Rule> script_rule(std::string_view origin, std::string source, bool with_priority_class) {
  const auto run = [text = std::move(source), with_priority_class](Question question) {
    return on_script_thread({.source = text, .question = question, .with_priority_class = with_priority_class});
  };
  return std::make_shared<Rule>(fmt::format("the script of {}", origin),
                                Bulkhead::Options{.memory = std::chrono::minutes(2)}, run);
}

}  // namespace interpret
