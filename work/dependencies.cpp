#include "work/dependencies.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>

#include "base/duration.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "work/keys.hpp"

namespace work {
namespace {

constexpr std::size_t kLongestQuote = 300;

bool is_name_part(std::string_view text) {
  return !text.empty() && text.size() <= 253 && text != "." && text != ".." &&
         boost::all(text, boost::is_graph() && !boost::is_any_of("%;"));
}

Dependency parse_dependency(const std::string& written, std::string_view own_namespace) {
  std::vector<std::string> parts;
  boost::split(parts, written, boost::is_any_of("/"));
  std::string_view group = parts.front();
  const std::string_view kind = base::take_until(group, '.');
  const bool is_kind = !kind.empty() && boost::is_upper()(kind.front()) && boost::all(kind, boost::is_alnum());
  const auto is_dns = boost::is_lower() || boost::is_digit() || boost::is_any_of("-.");
  if (parts.size() < 2 || parts.size() > 3 || !is_kind || !std::ranges::all_of(parts, is_name_part) ||
      !boost::all(group, is_dns) || (parts.size() == 3 && !boost::all(parts[1], is_dns))) {
    base::fail(R"(annotation {}: "{}" is not Kind[.group]/[namespace/]name, such as Job/migrate)", kDependsOn,
               base::shortened(written, kLongestQuote));
  }
  if (parts.size() == 3) own_namespace = parts[1];
  return {.object = {.group = std::string(group),
                     .kind = std::string(kind),
                     .ns = std::string(own_namespace.empty() ? "default" : own_namespace),
                     .name = parts.back()},
          .names_group = !group.empty()};
}

}  // namespace

bool Dependency::refers_to(const kube::ObjectKey& key) const {
  return key.name == object.name && key.kind == object.kind && (!names_group || key.group == object.group) &&
         (key.ns.empty() || key.ns == object.ns);
}

std::vector<Dependency> dependencies_of(const base::Json& manifest) {
  const base::Json& value = base::at(manifest, {"metadata", "annotations", kDependsOn});
  if (!value.is_null() && !value.is_string()) base::fail("annotation {} is not text; separate with commas", kDependsOn);
  std::vector<Dependency> dependencies;
  for (const auto& written : base::split(base::text(value), ',')) {
    if (dependencies.size() == kMostDependencies)
      base::fail("annotation {} has more than the limit of {} entries", kDependsOn, kMostDependencies);
    dependencies.push_back(parse_dependency(written, kube::namespace_of(manifest)));
  }
  return dependencies;
}

std::optional<base::Duration> rollback_after_of(const base::Json& manifest) {
  const base::Json* value = base::find(manifest, {"metadata", "annotations", kRollbackAfter});
  if (value == nullptr) return std::nullopt;
  try {
    const auto written =
        base::shortened(value->is_string() ? base::text(*value) : base::to_json(*value), kLongestQuote);
    const base::Duration time = base::parse_duration(written);
    if (time < std::chrono::seconds(1)) base::fail("{} is less than 1s", written);
    return time;
  } catch (const base::Error& error) {
    base::fail("annotation {}: {}", kRollbackAfter, error.what());
  }
}

std::vector<std::string> cycle_through(const std::string& start, const WaitsFor& waits_for) {
  std::map<std::string, std::string> reached_from;
  for (std::deque<std::string> queue{start}; !queue.empty() && !reached_from.contains(start); queue.pop_front()) {
    for (auto& next : waits_for(queue.front())) {
      if (reached_from.emplace(next, queue.front()).second) queue.push_back(std::move(next));
    }
  }
  std::vector<std::string> cycle;
  if (!reached_from.contains(start)) return cycle;
  for (std::string member = start; cycle.empty() || member != start;) cycle.push_back(member = reached_from[member]);
  std::ranges::reverse(cycle);
  return cycle;
}

}  // namespace work
