#include "policy/mistakes.hpp"

#include <map>

#include <boost/algorithm/string/predicate.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/selector.hpp"
#include "work/annotations.hpp"
#include "work/keys.hpp"

namespace policy {
namespace {

// A template of each type, by its apiVersion and kind.
using TemplateTypes = std::map<std::pair<std::string_view, std::string_view>, const Source*>;

std::string folded_kind(const Json& typed) { return base::lower(kube::kind_of(typed)); }

void refuse_near_miss(const Part& selector, const TemplateTypes& alike) {
  const auto api_version = selector["apiVersion"].text();
  const auto kind = selector["kind"].text();
  const bool kind_exists = std::ranges::any_of(alike, [&](const auto& each) { return each.first.second == kind; });
  for (const auto& [type, source] : alike) {
    const auto refuse = [&](std::string_view field, std::string_view theirs) {
      selector[field].refuse(fmt::format("{} differs only in case from {}, the {} of the template at {}",
                                         selector[field].text(), theirs, field, source->where()));
    };
    const bool same_api = boost::iequals(type.first, api_version);
    // Two groups may well spell a kind differently, and then a selector that fits one of them is right.
    if (type.second != kind && (same_api || !kind_exists)) refuse("kind", type.second);
    if (type.first != api_version && same_api) refuse("apiVersion", type.first);
  }
}

// `written` is where the manifest came from, before any override.
void refuse_unknown_keys(const Part& written, const Json& manifest) {
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const auto& field : base::fields(manifest, {"metadata", map})) {
      if (!boost::istarts_with(field.key(), "worksync")) continue;
      // One key at a time, so that the refusal can name its line.
      Json alone;
      base::ensure(alone, {"metadata", map, field.key()}) = field.value();
      try {
        work::require_known_keys(alone);
      } catch (const base::Error& error) {
        const Part key = written["metadata"][map][field.key()];
        key.refuse(fmt::format("{}{}", error.what(), key.given() ? "" : "; an override added it"));
      }
    }
  }
}

}  // namespace

void refuse_selectors_in_the_wrong_case(const Input& input) {
  std::map<std::string, TemplateTypes> by_kind;
  for (const auto& source : input.templates) {
    const std::pair type(kube::api_version_of(source.object), kube::kind_of(source.object));
    by_kind[folded_kind(source.object)].emplace(type, &source);
  }
  for (const auto* policies : {&input.propagations, &input.overrides}) {
    for (const auto& policy : *policies) {
      for (const auto& selector : Part(policy)["spec"]["resourceSelectors"].items()) {
        const auto alike = by_kind.find(folded_kind(selector.value()));
        if (alike != by_kind.end()) refuse_near_miss(selector, alike->second);
      }
    }
  }
}

void refuse_idle_selectors(const std::vector<Part>& idle) {
  if (idle.empty()) return;
  Warnings causes;
  for (const auto& selector : idle) causes.push_back(selector.say("selects no template"));
  refuse_with(std::move(causes),
              "with --propagate-all, a template that its selector misses would go to every cluster; correct the "
              "selector, or take it out");
}

void refuse_with(Warnings causes, std::string_view conclusion) {
  constexpr std::size_t kMostNamed = 20;
  const std::size_t count = causes.size();
  causes.resize(std::min(count, kMostNamed));
  if (count > kMostNamed) causes.push_back(fmt::format("and {} more", count - kMostNamed));
  base::fail("{}\n{}", fmt::join(causes, "\n"), conclusion);
}

Json WorkChecker::checked(const Source& source, Json made) {
  if (!kube::is_dns_subdomain(kube::name_of(made))) {
    source.refuse("/metadata/name", "does not give a valid name for a Work: at most 253 letters, digits, - and .");
  }
  const auto take = [&](std::string_view what, std::string_view value) {
    const auto [other, fresh] = taken_.emplace(fmt::format("{} {}", what, value), &source);
    if (!fresh)
      source.refuse("", fmt::format("its Work has the same {} as that of {}", other->first, other->second->where()));
  };
  if (kube::api_version_of(source.object) == work::kApiVersion) {
    for (const auto& each : Part(source)["spec"]["workload"]["manifests"].items())
      refuse_unknown_keys(each, each.value());
  } else {
    refuse_unknown_keys(Part(source), base::items(made, {"spec", "workload", "manifests"}).at(0));
  }
  take("name", kube::name_of(made));
  take("id", kube::label(made, work::kPermanentId));
  if (base::to_json(made).size() > base::kMaxObjectBytes) {
    source.refuse("", fmt::format("its Work is larger than the limit of {} MiB", base::kMaxObjectBytes >> 20));
  }
  return made;
}

}  // namespace policy
