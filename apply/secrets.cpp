#include "apply/secrets.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "kube/object.hpp"

namespace apply {
namespace {

using base::Json;

// As long as a label's value may be. A longer word is taken for an encoded copy, or for a digest to guess values by.
constexpr std::size_t kLongestPlainWord = 63;
// A shorter value would match ordinary words, so it is looked for only between quotes.
constexpr std::size_t kShortestTelling = 4;

bool is_secret(const Json& object) { return kube::kind_of(object) == "Secret" && kube::api_version_of(object) == "v1"; }

void add_forms(std::vector<std::string>& forms, const std::string& value) {
  const std::string in_json = base::to_json(Json(value));
  forms.insert(forms.end(), {value, in_json.substr(1, in_json.size() - 2), base::trimmed(value)});
}

void collect_forms(const Json& value, std::vector<std::string>& forms) {
  for (const auto& field : base::fields(value)) collect_forms(field.value(), forms);
  for (const auto& item : base::items(value)) collect_forms(item, forms);
  if (value.is_number()) forms.push_back(base::to_json(value));
  if (!value.is_string()) return;
  const std::string text(base::text(value));
  add_forms(forms, text);
  forms.push_back(base::to_base64(text));
  if (const auto plain = base::from_base64(text)) add_forms(forms, *plain);
}

void mask_pair(Json* before, Json* after) {
  const bool differ = before != nullptr && after != nullptr && *before != *after;
  if (before != nullptr) *before = differ ? "*** (before)" : "***";
  if (after != nullptr) *after = differ ? "*** (after)" : "***";
}

// Such as a misspelt `strinData`, or one that is not a map.
void mask_unknown_parts(Json& secret) {
  static constexpr std::array<std::string_view, 5> kHarmless{"apiVersion", "kind", "metadata", "type", "immutable"};
  if (!secret.is_object()) return;
  for (auto& field : secret.get_object()) {
    const std::string_view key = field.key();
    const bool masked_by_key = (key == "data" || key == "stringData") && field.value().is_object();
    if (!masked_by_key && !field.value().is_null() && std::ranges::count(kHarmless, key) == 0) field.value() = "***";
  }
}

// Whether the text has a Secret with its values, in JSON or YAML, however often it was quoted.
bool spells_a_secret(std::string text) {
  std::erase_if(text, [](char each) { return std::string_view("\"'\\ ").find(each) != std::string_view::npos; });
  boost::replace_all(text, "metadata", "");
  return boost::contains(text, "kind:Secret") && boost::icontains(text, "data:");
}

// A tool's copy may hold the Secret's earlier values, or be compressed, so looking for today's values is not enough.
bool may_be_a_copy(std::string text) {
  constexpr std::string_view kGzipInBase64 = "H4sI";
  if (text.starts_with(kGzipInBase64) || text.find_first_of("{\n") != std::string::npos) return true;
  if (base::from_base64(text).value_or("").starts_with("{\"")) return true;
  std::ranges::replace(text, ',', ' ');
  return std::ranges::any_of(base::split(text, ' '), [](const auto& word) { return word.size() > kLongestPlainWord; });
}

void mask_annotations(Json& before, Json& after) {
  const auto reveals = [&](const Json& value) {
    const std::string text = value.is_string() ? std::string(base::text(value)) : base::to_json(value);
    if (!is_secret(before) && !is_secret(after))
      return spells_a_secret(text) || spells_a_secret(base::from_base64(text).value_or(""));
    const std::string quoted = '"' + text + '"';
    return may_be_a_copy(text) || redacted(redacted(quoted, before), after) != quoted;
  };
  std::set<std::string> keys;
  for (const Json* side : {&before, &after}) {
    for (const auto& field : base::fields(*side, {"metadata", "annotations"})) {
      if (reveals(field.value())) keys.emplace(field.key());
    }
  }
  for (const std::string& key : keys)
    mask_pair(base::find(before, {"metadata", "annotations", key}),
              base::find(after, {"metadata", "annotations", key}));
}

}  // namespace

std::string redacted(std::string message, const Json& object) {
  if (message.empty() || !is_secret(object)) return message;
  std::vector<std::string> forms;
  collect_forms(base::at(object, {"data"}), forms);
  collect_forms(base::at(object, {"stringData"}), forms);
  std::ranges::sort(forms, std::greater(), &std::string::size);
  for (const auto& form : forms) {
    if (form.size() >= kShortestTelling) {
      boost::replace_all(message, form, "***");
    } else if (!form.empty()) {
      boost::replace_all(message, '"' + form + '"', R"("***")");
    }
  }
  return message;
}

void mask_secrets(Json& before, Json& after) {
  mask_annotations(before, after);
  if (!is_secret(before) && !is_secret(after)) return;
  mask_unknown_parts(before);
  mask_unknown_parts(after);
  for (const std::string_view map : {"data", "stringData"}) {
    base::Object keys = base::fields(before, {map});
    keys.insert(base::fields(after, {map}).begin(), base::fields(after, {map}).end());
    for (const auto& field : keys)
      mask_pair(base::find(before, {map, field.key()}), base::find(after, {map, field.key()}));
  }
}

}  // namespace apply
