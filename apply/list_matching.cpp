#include "apply/list_matching.hpp"

#include <algorithm>

#include "kube/quantity.hpp"

namespace apply {
namespace {

using base::Json;

// How far from its own place an entry is looked for, so that a long list does not cost its length squared.
constexpr std::size_t kFarthestMove = 200;

bool has_all_of(const Json& live, const Json& stated) {
  if (stated.is_object() && live.is_object()) {
    return std::ranges::all_of(stated.get_object(), [&](const auto& field) {
      const Json* value = base::find(live, {field.key()});
      return value != nullptr ? has_all_of(*value, field.value()) : is_blank(field.value());
    });
  }
  if (stated.is_array() && live.is_array()) return std::ranges::equal(live.get_array(), stated.get_array(), has_all_of);
  return stated.is_null() || is_equivalent(stated, live);
}

// A key that the manifest leaves out has its default in the live entry.
bool has_stated_keys(const Json& live, const Json& stated, const std::vector<std::string>& keys) {
  bool any = false;
  for (const auto& key : keys) {
    const Json& value = base::at(stated, {key});
    if (value.is_null()) continue;
    if (value != base::at(live, {key})) return false;
    any = true;
  }
  return any;
}

}  // namespace

bool is_blank(const Json& value) {
  if (value.is_object())
    return std::ranges::all_of(value.get_object(), [](const auto& field) { return is_blank(field.value()); });
  if (value.is_array()) return value.get_array().empty();
  return value.is_null() || value == Json(false) || value == Json(0) || value == Json("");
}

bool is_equivalent(const Json& stated, const Json& live) {
  if (stated == live) return true;
  if (stated.is_number() && live.is_number()) return base::hash_json(stated) == base::hash_json(live);
  const auto amount = kube::Quantity::of(stated);
  return amount && live.is_string() && amount->text() == base::text(live);
}

std::vector<std::optional<std::size_t>> match_entries(const base::Array& stated, const base::Array& live,
                                                      const std::vector<std::string>& keys,
                                                      const std::function<bool(const Json& entry)>& may_guess) {
  std::vector<std::optional<std::size_t>> stated_of(live.size());
  std::vector<bool> matched(stated.size());
  const auto pair_where = [&](const auto& same) {
    for (std::size_t i = 0; i < stated.size(); ++i) {
      const std::size_t end = std::min(live.size(), i + kFarthestMove);
      for (std::size_t j = i - std::min(i, kFarthestMove); j < end && !matched[i]; ++j) {
        if (stated_of[j] || !same(live[j], stated[i])) continue;
        stated_of[j] = i;
        matched[i] = true;
      }
    }
  };
  const auto same_keys = [](const std::vector<std::string>& some) {
    return [&some](const Json& entry, const Json& wanted) { return has_stated_keys(entry, wanted, some); };
  };
  const std::vector<std::string> name{"name"};
  // With one key the first match is the right one. Else the closest goes first.
  if (keys.size() > 1) {
    pair_where([&](const Json& entry, const Json& wanted) {
      return std::ranges::all_of(keys,
                                 [&](const auto& key) { return base::at(entry, {key}) == base::at(wanted, {key}); });
    });
  }
  if (keys.size() != 1) {
    pair_where(std::equal_to());
    pair_where(has_all_of);
  }
  pair_where(same_keys(keys.empty() ? name : keys));
  std::size_t accounted_for = 0;
  for (std::size_t i = 0; i < live.size(); ++i) accounted_for += stated_of[i] || may_guess(live[i]) ? 1 : 0;
  if (accounted_for == stated.size()) {
    pair_where([&](const Json& entry, const Json& wanted) {
      return base::at(entry, {"name"}) == base::at(wanted, {"name"}) && may_guess(entry);
    });
  }
  return stated_of;
}

}  // namespace apply
