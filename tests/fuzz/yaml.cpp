#include "base/yaml.hpp"

#include "tests/fuzz/fuzz.hpp"

void fuzz::try_input(std::string_view input) {
  for (const auto& document : base::parse_yaml(input, "input")) {
    require(document.line_of("/spec/0") >= 1, "lines count from 1");
    without_refusal([&] {
      base::parse_json(base::to_json(document.value));
      const auto again = base::parse_yaml(base::to_yaml(document.value), "printed");
      require(again.size() == 1 && again[0].value == document.value, "what is printed reads back equal");
    });
  }
  base::parse_yaml(input, "input", {.refuse_duplicate_keys = true, .scalars_as_text = true});
}
