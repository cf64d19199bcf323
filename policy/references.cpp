#include "policy/references.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace policy {
namespace {

std::vector<Blank::Piece> pieces_of(const Part& written) {
  std::vector<Blank::Piece> pieces;
  const auto add_text = [&](std::string_view literal) {
    if (!literal.empty()) pieces.push_back({false, std::string(literal)});
  };
  std::string_view rest = written.text();
  for (std::size_t start = 0; (start = rest.find(kReferenceOpening)) != std::string_view::npos;) {
    const std::string_view before = base::take_front(rest, start);
    rest.remove_prefix(kReferenceOpening.size());
    add_text(before);
    if (before.ends_with('$')) {
      add_text(kReferenceOpening.substr(1));
      continue;
    }
    const std::size_t end = rest.find('}');
    if (end == std::string_view::npos || !is_value_name(rest.substr(0, end))) {
      written.refuse(fmt::format("after {0} must come a name of {1} and then }}; for the text itself, write ${0}",
                                 kReferenceOpening, kValueNameRule));
    }
    pieces.push_back({true, std::string(base::take_until(rest, '}'))});
  }
  add_text(rest);
  return pieces;
}

void collect_blanks(const Part& part, base::Pointer& path, std::vector<Blank>& blanks) {
  if (!varies_by_site(part.value())) return;
  if (part.value().is_string()) return blanks.push_back({path, part.pointer(), pieces_of(part)});
  const auto descend = [&](std::string step, const Part& inner) {
    path.push_back(std::move(step));
    collect_blanks(inner, path, blanks);
    path.pop_back();
  };
  for (const auto& field : base::fields(part.value())) descend(field.key(), part[field.key()]);
  for (std::size_t i = 0; const auto& item : part.items()) descend(std::to_string(i++), item);
}

}  // namespace

bool is_value_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char each) {
    return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '-' || each == '_' || each == '.';
  });
}

bool mentions_site(std::string_view text) { return text.find(kReferenceOpening) != std::string_view::npos; }

bool varies_by_site(const Json& value) {
  if (value.is_array()) return std::ranges::any_of(value.get_array(), varies_by_site);
  if (!value.is_object()) return mentions_site(base::text(value));
  return std::ranges::any_of(value.get_object(), [](const auto& field) { return varies_by_site(field.value()); });
}

bool is_lone_reference(const Json& value) {
  const std::string_view text = base::text(value);
  return text.starts_with(kReferenceOpening) && text.find('}') == text.size() - 1;
}

bool is_in_overriders(std::string_view pointer) {
  constexpr std::string_view kRules = "/spec/overrideRules/";
  if (!pointer.starts_with(kRules)) return pointer.starts_with("/spec/overriders");
  pointer.remove_prefix(kRules.size());
  base::take_until(pointer, '/');
  return pointer.starts_with("overriders");
}

std::vector<Blank> blanks_in(const Part& part) {
  std::vector<Blank> blanks;
  base::Pointer path;
  collect_blanks(part, path, blanks);
  return blanks;
}

}  // namespace policy
