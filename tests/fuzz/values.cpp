#include "policy/render.hpp"
#include "tests/fuzz/fuzz.hpp"

// The input is a folder's file: tables, and the templates and overrides that refer to them.
void fuzz::try_input(std::string_view input) {
  const auto read = policy::Input::from({{"input", std::string(input)}});
  const auto works = policy::render_for_cluster(read, "east", nullptr, {.propagate_all = true}).works;
  without_refusal([&] {
    policy::Explanation explanation;
    require(policy::render_for_cluster(read, "east", &explanation, {.propagate_all = true}).works == works,
            "explaining changes no Work");
  });
}
