#include "interpret/rule.hpp"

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

base::Task<> on_script_thread(std::function<void()> job) {
  static int running = 0;
  static base::Signal finished;
  while (running >= kMostScriptThreads) co_await finished.wait();
  ++running;
  std::exception_ptr failure;
  try {
    co_await base::off_loop(std::move(job));
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  --running;
  finished.notify_one();
  if (failure) std::rethrow_exception(failure);
}

class Script final : public Rule {
 public:
  Script(std::string_view origin, std::string source, bool with_priority_class)
      : Rule(fmt::format("the script of {}", origin), {.memory = std::chrono::minutes(2)}),
        source_(std::move(source)),
        with_priority_class_(with_priority_class) {}

 private:
  base::Task<base::Json> answer(Question question) override {
    const lua::ScriptCall call{.source = source_, .question = question, .with_priority_class = with_priority_class_};
    base::Json result;
    count_lua_state();
    co_await on_script_thread([&] { result = lua::run_script(call); });
    co_return result;
  }

  std::string source_;
  bool with_priority_class_;
};

}  // namespace

base::Task<base::Json> Rule::ask(Question question) {
  try {
    auto asking = bulkhead_.run(question, [this, question] { return answer(question); });
    co_return co_await std::move(asking);
  } catch (const std::exception& error) {
    base::fail("{} by {} failed: {}", names_of(question.operation).webhook, name_, error.what());
  }
}

std::shared_ptr<Rule> script_rule(std::string_view origin, std::string source, bool with_priority_class) {
  return std::make_shared<Script>(origin, std::move(source), with_priority_class);
}

}  // namespace interpret
