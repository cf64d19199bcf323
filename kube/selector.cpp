#include "kube/selector.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kube {
namespace {

bool is_lower_or_digit(char each) { return (each >= 'a' && each <= 'z') || (each >= '0' && each <= '9'); }
bool is_letter_or_digit(char each) { return is_lower_or_digit(each) || (each >= 'A' && each <= 'Z'); }

bool is_word_of(std::string_view word, bool (*anywhere)(char), std::string_view only_inside) {
  return !word.empty() && anywhere(word.front()) && anywhere(word.back()) && std::ranges::all_of(word, [&](char each) {
    return anywhere(each) || only_inside.find(each) != std::string_view::npos;
  });
}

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

bool is_dns_label(std::string_view name) { return name.size() <= 63 && is_word_of(name, is_lower_or_digit, "-"); }

bool is_dns_subdomain(std::string_view name) {
  if (name.size() > 253) return false;
  for (std::size_t dot = 0; (dot = name.find('.')) != std::string_view::npos; name.remove_prefix(dot + 1)) {
    if (!is_word_of(name.substr(0, dot), is_lower_or_digit, "-")) return false;
  }
  return is_word_of(name, is_lower_or_digit, "-");
}

bool is_label_value(std::string_view value) {
  return value.empty() || (value.size() <= 63 && is_word_of(value, is_letter_or_digit, "-_."));
}

bool is_label_key(std::string_view key) {
  if (const auto slash = key.find('/'); slash != std::string_view::npos) {
    if (!is_dns_subdomain(key.substr(0, slash))) return false;
    key.remove_prefix(slash + 1);
  }
  return !key.empty() && is_label_value(key);
}

Selector Selector::from(const base::Json& label_selector) {
  Selector selector;
  for (const auto& field : base::fields(label_selector, {"matchLabels"})) {
    selector.require(field.key(), base::Array(1, field.value()), false);
  }
  for (const auto& expression : base::items(label_selector, {"matchExpressions"})) {
    const auto operation = base::text(expression, {"operator"});
    const base::Array& values = base::items(expression, {"values"});
    const bool takes_values = operation == "In" || operation == "NotIn";
    if (!takes_values && operation != "Exists" && operation != "DoesNotExist") {
      base::fail("the operator \"{}\" is none of In, NotIn, Exists, DoesNotExist",
                 base::printable(base::shortened(operation, 40)));
    }
    if (takes_values == values.empty())
      base::fail("the operator {} {} values", operation, takes_values ? "needs" : "takes no");
    selector.require(base::text(expression, {"key"}), values, operation == "NotIn" || operation == "DoesNotExist");
  }
  return selector;
}

void Selector::require(std::string_view key, const base::Array& values, bool negated) {
  if (!is_label_key(key)) base::fail("\"{}\" is not a valid label key", base::printable(base::shortened(key, 80)));
  Requirement requirement{.key = std::string(key), .negated = negated};
  for (const auto& value : values) {
    if (!value.is_string() || !is_label_value(base::text(value)))
      base::fail("a value for {} is not a valid label value", key);
    requirement.values.emplace_back(base::text(value));
  }
  requirements_.push_back(std::move(requirement));
}

bool Selector::matches(const base::Object& labels) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& each) {
    const base::Json* value = labels.if_contains(each.key);
    const bool found = value != nullptr &&
                       (each.values.empty() || std::ranges::find(each.values, base::text(*value)) != each.values.end());
    return found != each.negated;
  });
}

Selector parse_selector(std::string_view text) {
  base::Array expressions;
  for (const auto& term : between_outer_commas(text)) expressions.push_back(expression_of_term(base::trimmed(term)));
  return Selector::from(base::Object{{"matchExpressions", std::move(expressions)}});
}

}  // namespace kube
