#include "policy/embedded.hpp"

#include <absl/strings/str_replace.h>

#include "base/error.hpp"
#include "base/json_patch.hpp"
#include "base/yaml.hpp"

namespace policy {
namespace {

using base::Json;

// Opens a string that stands for a number. U+FDD0 is set aside for such private use, and is in no text.
constexpr std::string_view kQuotedNumber = "\"\xef\xb7\x90";

// The application that reads the document may tell 1.0 from 1, or need more digits than a double has.
std::string with_numbers_quoted(std::string_view valid_json) {
  std::string out;
  for (std::size_t at = 0, end = 1; at < valid_json.size(); at = end++) {
    const char first = valid_json[at];
    if (first == '-' || (first >= '0' && first <= '9')) {
      end = std::min(valid_json.find_first_not_of("+-.0123456789eE", at), valid_json.size());
      out.append(kQuotedNumber).append(valid_json.substr(at, end - at)).append(1, '"');
      continue;
    }
    if (first == '"') {
      while (valid_json[end] != '"') end += valid_json[end] == '\\' ? 2 : 1;
      ++end;
    }
    out += valid_json.substr(at, end - at);
  }
  return out;
}

std::string with_numbers_bare(std::string_view json) {
  std::string out;
  for (std::size_t start = 0; (start = json.find(kQuotedNumber)) != std::string_view::npos;) {
    out += json.substr(0, start);
    json.remove_prefix(start + kQuotedNumber.size());
    out += json.substr(0, json.find('"'));
    json.remove_prefix(json.find('"') + 1);
  }
  return out.append(json);
}

void patch_document(Json& document, const base::Array& operations) {
  for (const auto& operation : operations) {
    base::patch_at(document, base::text(operation, {"operator"}), base::text(operation, {"subPath"}),
                   base::with_sorted_keys(base::at(operation, {"value"})));
  }
}

}  // namespace

std::string patch_embedded_json(std::string_view document, const base::Array& operations) {
  Json value = base::parse_json(document);
  value = base::parse_json(with_numbers_quoted(document));
  patch_document(value, operations);
  // As Go writes them, so that moving between Karmada and worksync changes no ConfigMap.
  return absl::StrReplaceAll(with_numbers_bare(base::to_json(value)),
                             {{"<", "\\u003c"}, {">", "\\u003e"}, {"&", "\\u0026"}});
}

std::string patch_embedded_yaml(std::string_view document, const base::Array& operations) {
  auto documents = base::parse_yaml(document, "the field's line");
  if (documents.size() != 1) base::fail("the field holds {} YAML documents, not one", documents.size());
  patch_document(documents[0].value, operations);
  return base::to_yaml(documents[0].value);
}

}  // namespace policy
