#include "kube/selector.hpp"

#include "base/json_patch.hpp"
#include "tests/fuzz/fuzz.hpp"

// The input is a label selector in JSON, perhaps with `labels` to match and a `patch` to apply to it first.
void fuzz::try_input(std::string_view input) {
  require(!kube::is_dns_label(input) || kube::is_label_key(input), "a DNS label is a label's key");
  base::Json selector = base::parse_json(input);
  base::apply_json_patch(selector, base::Array(base::items(selector, {"patch"})));
  const base::Object& labels = base::fields(selector, {"labels"});
  if (!kube::Selector::from(selector).matches(labels)) return;
  for (const auto& wanted : base::fields(selector, {"matchLabels"})) {
    require(labels.contains(wanted.key()), "a match has every label of matchLabels");
  }
}
