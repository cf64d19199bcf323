#include "kube/selector_syntax.hpp"

#include <algorithm>

#include <boost/algorithm/string/trim.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kube {
namespace {

std::vector<std::string> between_outer_commas(std::string_view text) {
  std::vector<std::string> pieces(1);
  bool in_brackets = false;
  for (const char each : text) {
    if (each == '(' || each == ')') in_brackets = each == '(';
    if (each == ',' && !in_brackets) {
      pieces.emplace_back();
    } else {
      pieces.back() += each;
    }
  }
  return pieces;
}

base::Json match_expression(std::string_view key, std::string_view operation, const std::vector<std::string>& values) {
  return base::Object{{"key", key}, {"operator", operation}, {"values", base::Array(values.begin(), values.end())}};
}

base::Json expression_of_term(const std::string& term) {
  if (term.starts_with('!')) return match_expression(base::trimmed(term.substr(1)), "DoesNotExist", {});
  const std::string key = term.substr(0, term.find_first_of("=!( \t"));
  const std::string rest = base::trimmed(term.substr(key.size()));
  if (rest.empty() && !key.empty()) return match_expression(key, "Exists", {});
  for (const std::string_view sign : {"!=", "==", "="}) {
    if (rest.starts_with(sign))
      return match_expression(key, sign == "!=" ? "NotIn" : "In", {base::trimmed(rest.substr(sign.size()))});
  }
  const std::size_t bracket = rest.find('(');
  const std::string word = base::trimmed(rest.substr(0, bracket));
  if ((word != "in" && word != "notin") || bracket == std::string::npos || !rest.ends_with(')')) {
    base::fail("\"{}\" is none of key=value, key!=value, key in (a,b), key notin (a,b), key and !key",
               base::printable(base::shortened(term, 80)));
  }
  return match_expression(key, word == "in" ? "In" : "NotIn",
                          base::split(rest.substr(bracket + 1, rest.size() - bracket - 2), ','));
}

}  // namespace

Selector parse_selector(std::string_view text) {
  base::Array expressions;
  for (const auto& term : between_outer_commas(text)) expressions.push_back(expression_of_term(base::trimmed(term)));
  return Selector::from(base::Object{{"matchExpressions", std::move(expressions)}});
}

}  // namespace kube
