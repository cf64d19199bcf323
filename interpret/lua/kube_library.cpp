
#include "interpret/lua/libraries.hpp"
#include "interpret/lua/values.hpp"
#include "kube/pod_resources.hpp"

namespace interpret::lua {
namespace {

using base::Json;

kube::Quantity quantity_argument(lua_State* state, int index) {
  if (lua_isnil(state, index)) return {};
  luaL_checktype(state, index, LUA_TSTRING);
  const auto quantity = kube::Quantity::parse(string_argument(state, index));
  if (!quantity) base::fail("argument {} is not a quantity", index);
  return *quantity;
}

void expect_arguments(lua_State* state, const char* function, int count) {
  if (lua_gettop(state) != count) base::fail("{} takes {} argument{}", function, count, count == 1 ? "" : "s");
}

Json template_argument(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  return Values(state, {}, Values::Empties::dropped).read(1);
}

int push_result(lua_State* state, const Json& result) {
  Values(state, {}, Values::Empties::dropped).push(result);
  return 1;
}

int resource_add(lua_State* state) {
  kube::Quantity sum;
  for (int index = 1; index <= lua_gettop(state); ++index) {
    Limits::of(state).enforce(state);
    sum += quantity_argument(state, index);
  }
  push_string(state, sum.text());
  return 1;
}

int resource_quantity(lua_State* state) {
  expect_arguments(state, "getResourceQuantity", 1);
  const double value = quantity_argument(state, 1).approximate();
  if (value < 0) base::fail("the quantity is negative");
  lua_pushnumber(state, value);
  return 1;
}

// Its upvalue says whether to add the priority class.
int pod_requirements(lua_State* state) {
  expect_arguments(state, "accuratePodRequirements", 1);
  Json pod = template_argument(state);
  base::erase(pod, {"status"});
  Json needs = kube::replica_requirements(pod);
  const Json* priority = base::find(pod, {"spec", "priorityClassName"});
  if (!needs.is_null() && priority != nullptr && lua_toboolean(state, lua_upvalueindex(1)) != 0)
    base::ensure(needs, {"priorityClassName"}) = *priority;
  return push_result(state, needs);
}

int pod_dependencies(lua_State* state) {
  expect_arguments(state, "getPodDependencies", 2);
  const Json pod = template_argument(state);
  const auto ns = lua_isnil(state, 2) ? "default" : string_argument(state, 2);
  if (ns.size() > 253) base::fail("argument 2 is too long for a namespace");
  base::Array list;
  for (const auto& [kind, name] : kube::pod_references(base::at(pod, {"spec"}))) {
    list.emplace_back(base::Object{{"apiVersion", "v1"}, {"kind", kind}, {"name", name}});
    if (!ns.empty()) list.back().get_object()["namespace"] = ns;
  }
  return push_result(state, list.empty() ? Json() : Json(std::move(list)));
}

}  // namespace

void push_kube_library(lua_State* state, bool with_priority_class) {
  lua_newtable(state);
  set_functions(state, {{"resourceAdd", guarded<resource_add>},
                        {"getResourceQuantity", guarded<resource_quantity>},
                        {"getPodDependencies", guarded<pod_dependencies>}});
  lua_pushboolean(state, with_priority_class ? 1 : 0);
  lua_pushcclosure(state, guarded<pod_requirements>, 1);
  lua_setfield(state, -2, "accuratePodRequirements");
}

}  // namespace interpret::lua
