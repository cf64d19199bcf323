#include "release/state.hpp"

#include "base/error.hpp"

namespace release {
namespace {

using base::Json;

constexpr std::array<std::string_view, 6> kStateNames{"Nothing", "Rolling",    "OnTrial",
                                                      "Settled", "RolledBack", "Removing"};

// Calls `visit` with each release of a state and the name under which it is stored.
template <class Variant, class Visit>
void each_release(Variant& in_force, const Visit& visit) {
  std::visit(
      [&](auto& state) {
        if constexpr (requires { state.to; }) visit("to", state.to);
        if constexpr (requires { state.back_to; }) visit("backTo", state.back_to);
        if constexpr (requires { state.landed; }) visit("landed", state.landed);
        if constexpr (requires { state.failed; }) visit("failed", state.failed);
      },
      in_force);
}

ReleasePtr release_named(const InForce& in_force, std::string_view wanted) {
  ReleasePtr found;
  each_release(in_force, [&](std::string_view name, const ReleasePtr& release) {
    if (name == wanted) found = release;
  });
  return found;
}

}  // namespace

ReleasePtr target_of(const InForce& in_force) { return release_named(in_force, "to"); }

ReleasePtr landed_in(const InForce& in_force) {
  return release_named(in_force, std::holds_alternative<Rolling>(in_force) ? "landed" : "to");
}

ReleasePtr way_back_from(const InForce& in_force) {
  return release_named(in_force, std::holds_alternative<RolledBack>(in_force) ? "to" : "backTo");
}

bool names(const InForce& in_force, std::string_view work, const Digest* digest) {
  bool found = false;
  each_release(in_force, [&](std::string_view, const ReleasePtr& release) {
    const Member* member = member_in(release, work);
    found |= member != nullptr && (digest == nullptr || member->digest == *digest);
  });
  return found;
}

Json to_json(const InForce& in_force) {
  base::Object json{{"state", kStateNames.at(in_force.index())}};
  const ReleasePtr to = target_of(in_force);
  each_release(in_force, [&](std::string_view name, const ReleasePtr& release) {
    if (release) json[name] = name != "to" && release == to ? Json("to") : to_json(*release);
  });
  if (const auto* rolling = std::get_if<Rolling>(&in_force))
    json.insert({{"spent", rolling->trial.spent.count()}, {"wave", rolling->wave}});
  if (const auto* on_trial = std::get_if<OnTrial>(&in_force)) json["spent"] = on_trial->trial.spent.count();
  if (const auto* rolled_back = std::get_if<RolledBack>(&in_force)) json["cause"] = rolled_back->cause;
  return json;
}

InForce in_force_from(const Json& json) {
  const Trial trial{.spent = base::Duration(base::integer(json, {"spent"}))};
  const std::array<InForce, 6> states{Nothing{},
                                      Rolling{.trial = trial, .wave = static_cast<int>(base::integer(json, {"wave"}))},
                                      OnTrial{.trial = trial},
                                      Settled{},
                                      RolledBack{.cause = std::string(base::text(json, {"cause"}))},
                                      Removing{}};
  const auto* name = std::ranges::find(kStateNames, base::text(json, {"state"}));
  if (name == kStateNames.end()) base::fail("a stored release is in an unknown state");
  InForce in_force = states.at(name - kStateNames.begin());
  each_release(in_force, [&](std::string_view field, ReleasePtr& release) {
    const Json& stored = base::at(json, {field});
    if (!stored.is_null()) release = stored.is_string() ? target_of(in_force) : share(release_from(stored));
  });
  return in_force;
}

}  // namespace release
