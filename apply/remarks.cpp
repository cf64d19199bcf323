#include "apply/remarks.hpp"

#include <algorithm>
#include <charconv>
#include <span>

#include <fmt/format.h>

#include "base/text.hpp"

namespace apply {
namespace {

using base::Json;

constexpr std::string_view kUnknownField = "unknown field \"";
constexpr std::size_t kMostNamed = 20;
constexpr std::size_t kLongestRemark = 2000;
// A hub's server puts it on every DaemonSet, and the member's counts for itself.
constexpr std::string_view kTemplateGeneration = "/metadata/annotations/deprecated.daemonset.template.generation";

void add_clause(std::vector<std::string>& clauses, std::string_view opening, const std::vector<std::string>& things) {
  if (things.empty()) return;
  const std::span named(things.data(), std::min(things.size(), kMostNamed));
  const auto more = things.size() - named.size();
  clauses.push_back(
      fmt::format("{} {}{}", opening, fmt::join(named, ", "), more > 0 ? fmt::format(" and {} more", more) : ""));
}

// Keys may have dots in them, so the object tells where each ends.
bool erase_below(Json& value, std::string_view rest) {
  if (value.is_array() && rest.starts_with('[')) {
    std::size_t index = 0;
    const char* end = std::from_chars(rest.begin() + 1, rest.end(), index).ptr;
    return end != rest.end() && index < value.get_array().size() &&
           erase_below(value.get_array()[index], {end + 1, rest.end()});
  }
  if (!value.is_object() || !rest.starts_with('.')) return false;
  rest.remove_prefix(1);
  return base::erase(value, {rest}) || std::ranges::any_of(value.get_object(), [&](auto& field) {
           return rest.starts_with(field.key()) && erase_below(field.value(), rest.substr(field.key().size()));
         });
}

}  // namespace

std::vector<std::string> unknown_fields(const std::vector<std::string>& warnings) {
  std::vector<std::string> fields;
  for (const std::string_view warning : warnings) {
    if (warning.starts_with(kUnknownField) && warning.size() > kUnknownField.size())
      fields.emplace_back(warning.substr(kUnknownField.size(), warning.size() - kUnknownField.size() - 1));
  }
  return fields;
}

bool erase_field(Json& object, std::string_view field) { return erase_below(object, fmt::format(".{}", field)); }

std::string remark_on(const Comparison& stored, const std::vector<std::string>& warnings, bool stuck) {
  std::vector<std::string> clauses;
  const auto unknown = unknown_fields(warnings);
  add_clause(clauses, "the member does not know, and dropped,", unknown);
  if (stored.missing.size() > unknown.size()) add_clause(clauses, "the member did not keep", stored.missing);

  auto altered = stored.altered;
  std::erase(altered, kTemplateGeneration);
  add_clause(clauses, "the member has its own value for", altered);

  std::vector<std::string> others;
  for (const Addition& each : stored.additions) {
    if (stuck && each.origin == Origin::others) others.push_back(each.field);
  }
  add_clause(clauses, "the member refuses to take out what others added at", others);

  auto rest = warnings;
  std::erase_if(rest, [](const std::string& warning) { return warning.starts_with(kUnknownField); });
  add_clause(clauses, "the member warns:", rest);
  return base::shortened(fmt::to_string(fmt::join(clauses, "; ")), kLongestRemark);
}

}  // namespace apply
