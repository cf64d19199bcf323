#include "apply/fingerprint.hpp"

#include <algorithm>

namespace apply {
namespace {

using base::Json;

// 0 if nothing of it counts.
std::uint64_t hash_without(const Json& value, const std::vector<const Json*>& left_out) {
  if (std::ranges::binary_search(left_out, &value)) return 0;
  if (base::fields(value).empty() && base::items(value).empty()) return base::hash_json(value);
  std::uint64_t hash = 0;
  for (const auto& field : base::fields(value)) {
    if (const auto part = hash_without(field.value(), left_out)) hash += base::hash_text(field.key(), part);
  }
  for (const auto& entry : base::items(value)) {
    if (const auto part = hash_without(entry, left_out)) hash = base::hash_text("entry", (3 * hash) + part);
  }
  return hash;
}

}  // namespace

bool is_content(std::string_view parent, std::string_view key) {
  if (parent.empty()) return key != "status";
  return parent != "/metadata" || key == "labels" || key == "annotations" || key == "finalizers" ||
         key == "ownerReferences";
}

std::uint64_t fingerprint_of(const Json& live, const Json& desired, std::vector<const Json*> left_out) {
  left_out.push_back(base::find(live, {"status"}));
  for (const auto& field : base::fields(live, {"metadata"})) {
    if (!is_content("/metadata", field.key())) left_out.push_back(&field.value());
  }
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const auto& field : base::fields(live, {"metadata", map})) {
      if (base::find(desired, {"metadata", map, field.key()}) == nullptr) left_out.push_back(&field.value());
    }
  }
  std::ranges::sort(left_out);
  return hash_without(live, left_out);
}

}  // namespace apply
