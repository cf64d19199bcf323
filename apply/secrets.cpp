#include "apply/secrets.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "base/text.hpp"
#include "kube/object.hpp"

namespace apply {
namespace {

using base::Json;

constexpr std::string_view kKubectlCopy = "kubectl.kubernetes.io/last-applied-configuration";
// A shorter value would match ordinary words, so it is looked for only between quotes.
constexpr std::size_t kShortestTelling = 4;

bool is_secret(const Json& object) { return kube::kind_of(object) == "Secret" && kube::api_version_of(object) == "v1"; }

void add_forms(std::vector<std::string>& forms, const std::string& value) {
  const std::string in_json = base::to_json(Json(value));
  forms.insert(forms.end(), {value, in_json.substr(1, in_json.size() - 2), boost::trim_copy(value)});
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
  if (!is_secret(before) && !is_secret(after)) return;
  mask_unknown_parts(before);
  mask_unknown_parts(after);
  for (const std::string_view map : {"data", "stringData"}) {
    base::Object keys = base::fields(before, {map});
    keys.insert(base::fields(after, {map}).begin(), base::fields(after, {map}).end());
    for (const auto& field : keys)
      mask_pair(base::find(before, {map, field.key()}), base::find(after, {map, field.key()}));
  }
  mask_pair(base::find(before, {"metadata", "annotations", kKubectlCopy}),
            base::find(after, {"metadata", "annotations", kKubectlCopy}));
}

}  // namespace apply
