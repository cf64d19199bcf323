#include "interpret/lua/script.hpp"

#include <random>

#include <gmock/gmock.h>
#include <lua.hpp>

#include "tests/interpret/objects.hpp"

namespace interpret::lua {
namespace {

using testing::HasSubstr;

// The result as JSON, or the error.
std::string outcome(const std::string& source, const Question& question) {
  try {
    return base::to_json(run_script({.source = source, .question = question}));
  } catch (const Overrun& error) {
    return std::string("overrun: ") + error.what();
  } catch (const base::Error& error) {
    return error.what();
  }
}

std::string status_by(const std::string& body, const base::Json& object = base::Object()) {
  return outcome("function ReflectStatus(o) " + body + " end", {.operation = Operation::status, .object = &object});
}

base::Json retained_by(const std::string& body, std::string_view desired_text, std::string_view live_text = "{}") {
  const base::Json desired = base::parse_json(desired_text);
  const base::Json live = base::parse_json(live_text);
  return base::parse_json(
      outcome("function Retain(d, o) " + body + " return d end", {.object = &desired, .observed = &live}));
}

TEST(Script, LeavesUntouchedValuesExactlyAsTheyWere) {
  const auto* object = R"({"a":[[],{}],"m":{},"f":0.1,"s":"a\u0000é","off":false,
      "big":[9007199254740993,9007199254740992,-9223372036854775808,9223372036854775807,18446744073709551615]})";
  EXPECT_EQ(retained_by("", object), base::parse_json(object));
}

TEST(Script, TellsNeighbouringLargeIntegersApart) {
  EXPECT_EQ(retained_by("d.less = d.n < o.n d.n = o.n", R"({"n":4611686018427387905})", R"({"n":4611686018427387906})"),
            base::parse_json(R"({"n":4611686018427387906,"less":true})"));
}

TEST(Script, ANewEmptyTableTakesItsTypeFromTheInputsOrIsDropped) {
  EXPECT_EQ(retained_by("d.list = {} d.map = {} d.new = {inner = {}}", R"({"list":[1]})", R"({"list":[],"map":{}})"),
            base::parse_json(R"({"list":[],"map":{},"new":{}})"));
  EXPECT_EQ(status_by("return {a = o.a}", base::parse_json(R"({"a":[]})")), "{}");
}

TEST(Script, NamesWhatWentWrong) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\nerror('no such size')", "line 2: no such size"},
      {"return nil", "ReflectStatus returned nil, not a table"},
      {"return {1, a = 2}", "both a list and a map"},
      {"return {[2] = 1}", "a list has a hole"},
      {"return {f = print}", "holds a function"},
      {"return {n = 0/0}", "infinity or NaN"},
      {"local t = {} t.t = t return t", "holds itself"},
      {"local s = 'x' for i = 1, 24 do s = s .. s end return {s = s}", "limit of 16 MiB"},
      // Of size, or in a build with sanitizers of time.
      {"local t = {1} for i = 1, 60 do t = {t, t} end return t", "limit of 1"},
      {"local function f() return 1 + f() end f()", "stack overflow"},
      {"error({})", "not a string"},
      {"return (", "line 1: unexpected symbol"},
      {"require('io')", "module io not found"},
      {"loadstring('')", "loadstring is not available"},
      {"('a'):rep(2)", "rep is not available"},
      {"table.insert({}, 2^31, 1)", "position out of bounds"},
      {"require('kube').resourceAdd(1)", "string expected"},
      {"require('kube').getResourceQuantity('-1')", "line 1: the quantity is negative"}};
  for (const auto& [body, message] : cases) EXPECT_THAT(status_by(body), HasSubstr(message));
  EXPECT_THROW(check_syntax("\xEF\xBB\xBF\x1bLua"), base::Error);
  EXPECT_NO_THROW(check_syntax("\xEF\xBB\xBF-- saved on Windows\r\nerror('never run')\r\n"));
}

TEST(Script, CannotCatchOrOutrunTheTimeLimit) {
  const std::string long_text = "local s = 'aaaaaaaa' for i = 1, 18 do s = s .. s end ";
  for (const std::string& body :
       {std::string("local function spin() while true do end end while true do pcall(xpcall, spin, spin) end"),
        long_text + "s:find('.-.-.-.-b')", long_text + "local t = {} for i = 1, 1e5 do t[i] = s end table.sort(t)"}) {
    EXPECT_EQ(status_by(body), "overrun: it ran past the time limit of 1 s") << body;
  }
}

TEST(Script, CannotCatchTheMemoryLimit) {
  EXPECT_EQ(status_by("pcall(function() local s = 'x' while true do s = s .. s end end) return {}"),
            "overrun: it ran past the memory limit of 64 MiB");
  EXPECT_EQ(status_by("local s = 'x' for i = 1, 23 do s = s .. s end return {#s}"), "[8388608]");
}

TEST(Script, SharesNothingWithAnEarlierCall) {
  for (int i = 0; i < 2; ++i) EXPECT_EQ(status_by("calls = (calls or 0) + 1 return {calls}"), "[1]");
}

TEST(Script, ErrorsDoNotQuoteASecret) {
  const auto secret = typed("v1", "Secret", R"({"data":{"word":"hunter2"}})");
  EXPECT_THAT(status_by("error(o.data.word:upper())", secret),
              testing::AllOf(HasSubstr("withheld"), Not(HasSubstr("HUNTER"))));
}

TEST(Script, FormatsAsKarmadasLuaDoes) {
  EXPECT_EQ(status_by("return {tostring(1e15), ('%v %s %d%% %5.1f'):format(true, nil, 2.5, 1), ('é'):sub(1, 1),"
                      "select(2, xpcall(function() error('x', 0) end, string.upper)), select(3, xpcall(function() "
                      "return 1, 2 end, print))}"),
            R"(["1000000000000000","true nil 2%   1.0","","X",2])");
}

TEST(Script, AGotoThatMeansContinueWorks) {
  EXPECT_EQ(status_by(R"(local seen = {} -- goto nowhere
      for i = 1, 9 do
        if i % 2 == 0 then goto continue end
        local n = 0
        while true do n = n + 1; if n < 3 then goto next; end break; ::next:: end
        if i > 5 then break end
        seen[#seen + 1] = i * n .. "::" .. [[goto x]]
        ::continue::
      end
      return seen)"),
            R"(["3::goto x","9::goto x","15::goto x"])");
}

TEST(Script, AnyOtherGotoIsRefusedByName) {
  for (const auto* body :
       {"::top:: goto top", "goto away", "for i = 1, 2 do for j = 1, 2 do goto out end ::out:: end",
        "for i = 1, 2 do local f = function() goto c end ::c:: end", "repeat goto c ::c:: until true"}) {
    EXPECT_THAT(status_by(body), HasSubstr("line 1: goto is supported only")) << body;
  }
}

TEST(Script, HasTheKubeLibrary) {
  const auto pod = base::parse_json(R"({"spec":{"serviceAccountName":"default","nodeSelector":{"a":"b"},
      "containers":[{"resources":{"limits":{"cpu":"0.5"}},"envFrom":[{"configMapRef":{"name":"c"}}]}],
      "volumes":[{"name":"v","secret":{"secretName":"s"}},{"projected":{"sources":[{"configMap":{"name":"c"}}]}}]}})");
  EXPECT_EQ(
      base::parse_json(status_by(R"(local kube = require("kube")
      return {kube.resourceAdd("1Gi", nil, "512Mi"), kube.getResourceQuantity("250m"), kube.accuratePodRequirements(o),
              kube.getPodDependencies(o, nil), kube.accuratePodRequirements({}) == nil})",
                                 pod)),
      base::parse_json(R"(["1536Mi", 0.25, {"resourceRequest":{"cpu":"500m"},"nodeClaim":{"nodeSelector":{"a":"b"}}},
      [{"apiVersion":"v1","kind":"ConfigMap","namespace":"default","name":"c"},
       {"apiVersion":"v1","kind":"Secret","namespace":"default","name":"s"}], true])"));
}

std::string in_plain_lua(const std::string& body) {
  const std::unique_ptr<lua_State, decltype(&lua_close)> state(luaL_newstate(), lua_close);
  luaL_openlibs(state.get());
  if (luaL_dostring(state.get(), (body + " return result").c_str())) return "error";
  return lua_tostring(state.get(), -1);
}

TEST(Script, PatternsMatchAsLuasOwnDo) {
  const std::vector<std::string> pieces = {"a",      "b*",     "a+",    ".-",    "a?", ".",    "%d",   "%A*",
                                           "[a-c]+", "[^b]-",  "[]a-]", "[%d(]", "()", "(a*)", "(.-)", "(%w(.))",
                                           "%b()",   "%f[%a]", "(.)%1", "%(",    "$",  "^",    " "};
  std::mt19937 random(11);
  for (int round = 0; round < 1500; ++round) {
    std::string pattern;
    std::string subject;
    for (auto count = random() % 5; count > 0; --count) pattern += pieces[random() % pieces.size()];
    for (auto count = random() % 9; count > 0; --count) subject += "aab1() -"[random() % 8];
    if (pattern.find("(.)%1") != std::string::npos && !pattern.starts_with("(.)%1")) continue;
    const auto body = fmt::format(R"(local s, p = "{}", "{}"
        local result = table.concat({{s:find(p)}}, ",") .. "|" .. table.concat({{s:match(p, {})}}, ",")
        for first in s:gmatch(p) do result = result .. "|" .. first end)",
                                  subject, pattern, static_cast<int>(random() % 21) - 10);
    ASSERT_EQ(status_by(body + " return {result}"), "[\"" + in_plain_lua(body) + "\"]") << body;
  }
}

// The right values are those of gopher-lua 1.1.1.
TEST(Script, LibraryFunctionsGiveWhatKarmadasLuaGives) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"('%d/%d'):format(nil, 3)", "&{}/3"},
      {"('%d %d %d'):format('12', 'abc', true)", "12 0 %!d(lua.LBool=true)"},
      {"('%d of %s'):format(1)", "1 of %!s(MISSING)"},
      {"('100%'):format()", "100%!(NOVERB)"},
      {"('%x %05d %+.2f %-4s| %.2s'):format(-42, -42, 2.5, 'é', 'éab')", "-2a -0042 +2.50 é   | éa"},
      {"('%f %t'):format('abc', 7)", "%!f(string=abc) %!t(int64=7)"},
      {"('%q'):format('a\\n')", R"("a\n")"},
      {"1234567.5", "1.2345675e+06"},
      {"1/0", "+Inf"},
      {"math.huge", "1.7976931348623157e+308"},
      {"math.mod(-5.5, 3)", "0.5"},
      {"tonumber('1e3') or tonumber('inf') or tonumber('1.0e3') + tonumber(' 0x1F ') + tonumber('010')", "1041"},
      {"table.concat({1, 1e15, 3}, ',', 0, 9)", "1,1000000000000000,3"},
      {"table.concat({('abc'):byte()}, ',')", "97,98,99"},
      {"string.char(65, 321)", "AA"},
      {"(('abc'):find('', 3))", "1"},
      {"table.remove({})", "nil"},
      {"table.remove({1, 2, 3}, 0)", "3"},
      {"(function() local t = {1, 2} table.insert(t, 0, 'x') return table.concat(t) end)()", "12"},
      {"(function() local t = {'b1', 'a1', 'b2', 'a2', 'b3'} "
       "table.sort(t, function(x, y) return x:sub(1, 1) < y:sub(1, 1) end) return table.concat(t) end)()",
       "a1a2b1b2b3"},
      {"(function(); local a = ';;';; if a then ; else ; end; return a; end)()", ";;"}};
  for (const auto& [expression, wanted] : cases) {
    EXPECT_EQ(status_by("return {tostring(" + expression + ")}"), base::to_json(base::Array{wanted})) << expression;
  }
}

}  // namespace
}  // namespace interpret::lua
