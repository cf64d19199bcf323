#include "release/list.hpp"

#include <algorithm>

#include "tests/fuzz/fuzz.hpp"

void fuzz::try_input(std::string_view input) {
  const release::List list = release::list_from(input);
  require(!list.site.empty() && !list.set.empty() && !list.name.empty(), "a list says whose it is");
  require(
      std::ranges::adjacent_find(list.members, std::greater_equal<>(), &release::Member::work) == list.members.end(),
      "each Work is named once, in order");
  const std::string text = release::to_text(list);
  const release::List again = without_refusal([&] { return release::list_from(text); });
  require(release::to_text(again) == text && again.id() == list.id(), "a list reads back equal");
}
