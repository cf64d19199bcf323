#include "inspect/unified_diff.hpp"

#include <algorithm>
#include <cstdint>
#include <span>

#include <fmt/format.h>

#include "apply/secrets.hpp"
#include "apply/update.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"

namespace inspect {
namespace {

using Lines = std::span<const std::string_view>;

constexpr std::size_t kContextLines = 3;
// Past this the changed part is shown as replaced whole, which is still a right diff.
constexpr std::size_t kMostLinePairs = std::size_t{16} << 20;

struct Edit {
  char mark;
  std::string_view line;
};

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) lines.push_back(base::take_until(text, '\n'));
  return lines;
}

void mark_all(std::vector<Edit>& edits, char mark, Lines lines) {
  for (const auto line : lines) edits.push_back({mark, line});
}

// By the longest common subsequence.
void align(std::vector<Edit>& edits, Lines before, Lines after) {
  std::size_t from = 0;
  std::size_t to = 0;
  if (before.size() * after.size() <= kMostLinePairs) {
    std::vector<std::uint16_t> table((before.size() + 1) * (after.size() + 1));
    const auto common = [&](std::size_t i, std::size_t j) -> auto& { return table[(i * (after.size() + 1)) + j]; };
    for (std::size_t i = before.size(); i-- > 0;) {
      for (std::size_t j = after.size(); j-- > 0;)
        common(i, j) = before[i] == after[j] ? common(i + 1, j + 1) + 1 : std::max(common(i + 1, j), common(i, j + 1));
    }
    while (from < before.size() && to < after.size()) {
      if (before[from] == after[to]) {
        edits.push_back({' ', before[from++]});
        ++to;
      } else if (common(from + 1, to) >= common(from, to + 1)) {
        edits.push_back({'-', before[from++]});
      } else {
        edits.push_back({'+', after[to++]});
      }
    }
  }
  mark_all(edits, '-', before.subspan(from));
  mark_all(edits, '+', after.subspan(to));
}

std::vector<Edit> edits_between(Lines before, Lines after) {
  const std::size_t head = std::ranges::mismatch(before, after).in1 - before.begin();
  const std::size_t tail =
      std::mismatch(before.rbegin(), before.subspan(head).rend(), after.rbegin(), after.subspan(head).rend()).first -
      before.rbegin();
  std::vector<Edit> edits;
  mark_all(edits, ' ', before.first(head));
  align(edits, before.subspan(head, before.size() - head - tail), after.subspan(head, after.size() - head - tail));
  mark_all(edits, ' ', before.last(tail));
  return edits;
}

// The format numbers an empty range by the line before it.
std::string hunk_range(std::size_t lines_before, std::size_t count) {
  return fmt::format("{},{}", lines_before + (count > 0 ? 1 : 0), count);
}

}  // namespace

std::vector<std::string> unified_diff(std::string_view before, std::string_view after) {
  const std::vector<Edit> edits = edits_between(lines_of(before), lines_of(after));
  std::vector<bool> shown(edits.size());
  for (std::size_t i = 0; i < edits.size(); ++i) {
    if (edits[i].mark == ' ') continue;
    for (std::size_t near = i - std::min(i, kContextLines); near <= i + kContextLines && near < edits.size(); ++near)
      shown[near] = true;
  }
  std::vector<std::string> diff;
  std::size_t old_lines = 0;
  std::size_t new_lines = 0;
  for (std::size_t i = 0; i < edits.size();) {
    if (!shown[i]) {
      ++i, ++old_lines, ++new_lines;
      continue;
    }
    const std::size_t header = diff.size();
    diff.emplace_back();
    const std::size_t old_start = old_lines;
    const std::size_t new_start = new_lines;
    for (; i < edits.size() && shown[i]; ++i) {
      diff.push_back(fmt::format("{}{}", edits[i].mark, edits[i].line));
      old_lines += edits[i].mark != '+' ? 1 : 0;
      new_lines += edits[i].mark != '-' ? 1 : 0;
    }
    diff[header] = fmt::format("@@ -{} +{} @@", hunk_range(old_start, old_lines - old_start),
                               hunk_range(new_start, new_lines - new_start));
  }
  return diff;
}

std::vector<std::string> masked_diff(base::Json before, base::Json after) {
  apply::mask_secrets(before, after);
  const auto shown = [](const base::Json& object) {
    return object.is_null() ? "" : base::to_yaml(apply::content_of(object));
  };
  return unified_diff(shown(before), shown(after));
}

}  // namespace inspect
