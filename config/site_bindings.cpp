// The bindings of what a site allows the hub.
#include <algorithm>

#include "base/yaml.hpp"
#include "config/bindings.hpp"
#include "config/config_error.hpp"
#include "config/values.hpp"
#include "kube/selector.hpp"

namespace config::bind {
namespace {

Binding patterns(kube::Scope::Patterns& field, void (*require_valid)(const std::string&)) {
  return {.shape = Shape::list,
          .placeholder = "A,B",
          .set =
              [&field, require_valid](const Given& given) {
                for (const auto& word : given.words) at_item(given.words, word, [&] { require_valid(word); });
                field = given.words;
              },
          .absence_means = "no such list"};
}

bool is_name_pattern(std::string pattern, std::string_view as_letters, bool (*is_name)(std::string_view)) {
  std::ranges::replace_if(pattern, [&](char each) { return as_letters.find(each) != std::string_view::npos; }, 'x');
  return is_name(pattern);
}

void require_namespace_pattern(const std::string& word) {
  if (!is_name_pattern(word, "*", kube::is_dns_label))
    reject("\"{}\" is not a namespace's name: lower-case letters, digits and dashes, with * for any text", word);
}

void require_kind_pattern(const std::string& word) {
  static constexpr std::string_view kKindOpenings = "*ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const auto dot = word.find('.');
  const bool is_kind =
      word.find_first_of(kKindOpenings) == 0 && is_name_pattern(word.substr(0, dot), kKindOpenings, kube::is_dns_label);
  if (!is_kind || (dot != std::string::npos && !is_name_pattern(word.substr(dot + 1), "*", kube::is_dns_subdomain)))
    reject("\"{}\" is not a kind with its group, such as ClusterRole.rbac.authorization.k8s.io or Namespace", word);
}

base::Json tree_in(const std::string& text) {
  const auto documents = or_reject("", [&] { return base::parse_yaml(text, "its value", {.scalars_as_text = true}); });
  return documents.empty() ? base::Array() : documents.front().value;
}

}  // namespace

Binding scope_namespaces(kube::Scope::Patterns& field) { return patterns(field, require_namespace_pattern); }

Binding scope_kinds(kube::Scope::Patterns& field) { return patterns(field, require_kind_pattern); }

Binding change_windows(std::vector<ChangeWindow>& field) {
  return {.shape = Shape::tree, .placeholder = "YAML", .set = [&field](const Given& given) {
            field = parse_change_windows(given.words.empty() ? given.tree : tree_in(given.words.front()));
          }};
}

}  // namespace config::bind
