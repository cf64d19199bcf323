#include "base/nearest.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace base {
namespace {

std::string folded(std::string_view word) {
  constexpr std::size_t kLongestCompared = 100;
  std::string letters = lower(word.substr(0, kLongestCompared));
  std::erase_if(letters, [](char each) { return each == '_' || each == '-'; });
  return letters;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string typed = folded(word);
  const auto best = std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    const std::string letters = folded(candidate);
    const std::size_t distance = edit_distance(typed, letters);
    // A name that was cut short is as near as one with a slip or two.
    return letters.starts_with(typed) ? std::min<std::size_t>(distance, 2) : distance;
  });
  return best == candidates.end() ? std::string() : *best;
}

}  // namespace base
