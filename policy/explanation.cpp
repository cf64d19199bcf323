#include "policy/explanation.hpp"

#include <span>

#include "base/json_patch.hpp"
#include "base/text.hpp"

namespace policy {
namespace {

std::string shown_value(const Json* value, bool hidden) {
  if (value == nullptr) return "(absent)";
  return hidden ? "(hidden)" : base::shortened(base::to_json(*value), 200);
}

}  // namespace

std::string why_nowhere(const Binding& binding) {
  // What others take along goes nowhere only if they do, which is said of them.
  if (binding.automatic || binding.unclaimed || !binding.required_by.empty()) return {};
  if (binding.policy != nullptr)
    return binding.policy->placement.fits_no_cluster(*binding.source) ? "no Cluster fits the placement of its policy"
                                                                      : "";
  if (!binding.barred.empty()) return std::string(binding.barred);
  if (binding.candidates.empty()) return "no propagation policy selects it, and --propagate-all is off";
  const Propagation& winner = *binding.candidates[0].policy;
  return fmt::format("{} waits for the override {}", winner.source->title(), winner.awaited_override);
}

void Explanation::begin(const Binding& binding, const Json& cluster) {
  const auto name = kube::name_of(cluster);
  value_indent_ = 1;
  add_line(0, fmt::format("{} ({})", binding.source->title(), binding.source->where()));
  if (binding.automatic) return add_line(1, "a Namespace goes to every cluster");
  if (binding.header.is_null()) return add_line(1, "no Work: " + why_nowhere(binding));
  if (binding.unclaimed) return add_line(1, "no policy selects it, so --propagate-all sends it to every cluster");
  if (binding.policy != nullptr) {
    const Source& winner = *binding.policy->source;
    add_line(1, fmt::format("chosen by {} ({})", winner.title(), winner.where()));
    for (const auto& loser : std::span(binding.candidates).subspan(1)) {
      add_line(1,
               fmt::format("not by {}: {}", loser.policy->source->title(), why_it_lost(loser, binding.candidates[0])));
    }
    const auto share = binding.shares.replicas.find(name);
    if (share == binding.shares.replicas.end()) {
      add_line(1, fmt::format("{} is left out: {}", name, binding.policy->placement.why_left_out(cluster)));
    } else {
      add_line(1, fmt::format("placed on {}{}", name,
                              share->second > 0 ? fmt::format(", replicas: {}", share->second) : ""));
    }
  }
  for (const Binding* by : binding.required_by) {
    add_line(1,
             fmt::format("needed by {}, which is {}on {}", by->source->title(), by->reaches(name) ? "" : "not ", name));
  }
}

void Explanation::add_value(std::string_view name, const Json& value, std::string_view where, bool hidden) {
  add_line(value_indent_, fmt::format("${{site:{}}} is {}{}", name, shown_value(&value, hidden),
                                      where.empty() ? "" : fmt::format(" ({})", where)));
}

void Explanation::add_rule(const Rule& rule, const Json& cluster) {
  const std::string why = rule.target.why_not(cluster);
  add_line(1, fmt::format("{}, rule {}{}", rule.policy().title(), rule.number,
                          why.empty() ? "" : fmt::format(" is not for {}: {}", kube::name_of(cluster), why)));
  value_indent_ = 2;
}

void Explanation::add_step(const Overrider& overrider, const Json& before, const Json& after, bool hides) {
  add_line(2, fmt::format("{}{}", overrider.name, before == after ? " changes nothing" : ""));
  base::for_each_difference(&before, &after, [&](const std::string& pointer, const Json* old, const Json* now) {
    // kubectl keeps a copy of a Secret's data in an annotation.
    const bool hidden = hides || (kube::kind_of(before) == "Secret" && !pointer.starts_with("/metadata/labels"));
    add_line(3, fmt::format("{}: {} -> {}", pointer, shown_value(old, hidden), shown_value(now, hidden)));
  });
}

void Explanation::add_work(const Json& made) {
  const bool suspended = base::flag(made, {"spec", "suspendDispatching"});
  add_line(1, fmt::format("Work {}{}", kube::name_of(made), suspended ? ", suspended" : ""));
}

void Explanation::add_written_work(const Source& source, bool for_this_cluster) {
  add_line(0, fmt::format("{} ({})", source.title(), source.where()));
  add_line(1, for_this_cluster ? "taken as written: policies do not apply to a Work"
                               : "left out: its namespace is not this cluster's");
}

void Explanation::add_line(std::size_t indent, std::string_view line) {
  if (indent == 0 && !text_.empty()) text_ += '\n';
  text_.append(2 * indent, ' ').append(base::printable(line)).append(1, '\n');
}

}  // namespace policy
