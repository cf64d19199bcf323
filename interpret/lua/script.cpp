#include "interpret/lua/script.hpp"

#include <memory>

#include "base/text.hpp"
#include "interpret/lua/continue.hpp"
#include "interpret/lua/libraries.hpp"
#include "interpret/lua/values.hpp"

namespace interpret::lua {
namespace {

constexpr std::size_t kMaxScriptBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxMessageBytes = 1000;
constexpr std::string_view kChunkPrefix = "script:";

struct Session {
  ScriptCall call;
  std::string source;
  base::Json result;
  // From here on an error's text may be the script's own, or quote the object.
  bool script_speaks = false;
};

// Leaves the compiled script on the stack. It goes in in pieces, since some scripts take quadratic time to compile.
void compile(lua_State* state, std::string_view source) {
  const lua_Reader next_piece = [](lua_State* loading, void* data, std::size_t* size) {
    Limits::of(loading).enforce(loading);
    const auto piece = base::take_front(*static_cast<std::string_view*>(data), 512);
    *size = piece.size();
    return piece.data();
  };
  if (lua_load(state, next_piece, &source, "=script") != 0) lua_error(state);
}

int compile_only(lua_State* state) {
  compile(state, static_cast<Session*>(lua_touserdata(state, 1))->source);
  return 0;
}

int answer_question(lua_State* state) {
  auto& session = *static_cast<Session*>(lua_touserdata(state, 1));
  const Question& question = session.call.question;
  const char* function = names_of(question.operation).lua_function;
  open_sandbox(state, session.call);
  compile(state, session.source);
  lua_call(state, 0, 0);
  lua_getglobal(state, function);
  if (!lua_isfunction(state, -1)) base::fail("it defines no function {}", function);

  const std::array both = {question.object, question.observed};
  const auto inputs = std::span(both).first(question.observed != nullptr ? 2 : 1);
  const bool retaining = question.operation == Operation::retain;
  Values values(state, inputs, retaining ? Values::Empties::as_in_inputs : Values::Empties::dropped);
  for (const base::Json* input : inputs) values.push(*input);
  session.script_speaks = true;
  lua_call(state, static_cast<int>(inputs.size()), 1);
  session.script_speaks = false;

  const int expected = question.operation == Operation::health ? LUA_TBOOLEAN : LUA_TTABLE;
  if (lua_type(state, -1) != expected) {
    base::fail("{} returned {}, not a {}", function, luaL_typename(state, -1), lua_typename(state, expected));
  }
  session.result = values.read(-1);
  return 0;
}

std::string plain_source(std::string_view source) {
  if (source.size() > kMaxScriptBytes) base::fail("the script is larger than the limit of 1 MiB");
  if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
  // Lua takes this for compiled code, which it runs unchecked.
  if (source.starts_with(LUA_SIGNATURE[0])) base::fail("the script is not Lua source");
  return without_goto(without_empty_statements(source));
}

void in_new_state(lua_CFunction body, Session& session) {
  session.source = plain_source(session.call.source);
  Limits limits;
  const std::unique_ptr<lua_State, decltype(&lua_close)> state(limits.new_state(), lua_close);
  if (!state) base::fail("there is no memory for a script");
  if (lua_cpcall(state.get(), body, &session) == 0) return;
  if (limits.passed() != nullptr) throw Overrun(limits.passed());
  if (session.script_speaks && session.call.question.confidential()) {
    base::fail("it raised an error, whose text is withheld because the object is a Secret");
  }
  if (lua_type(state.get(), -1) != LUA_TSTRING) base::fail("it raised an error that is not a string");
  std::string message = base::printable(base::shortened(lua_tostring(state.get(), -1), kMaxMessageBytes));
  if (message.starts_with(kChunkPrefix)) message.replace(0, kChunkPrefix.size(), "line ");
  throw base::Error(message);
}

}  // namespace

base::Json run_script(const ScriptCall& call) {
  Session session{.call = call};
  in_new_state(guarded<answer_question>, session);
  return std::move(session.result);
}

void check_syntax(std::string_view source) {
  Session session{.call = {.source = source}};
  in_new_state(compile_only, session);
}

}  // namespace interpret::lua
