#include "interpret/rule.hpp"

#include <boost/scope_exit.hpp>

#include "base/metrics.hpp"
#include "interpret/lua/script.hpp"

namespace interpret {
namespace {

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
