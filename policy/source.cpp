#include "policy/source.hpp"

#include "base/error.hpp"
#include "base/json_patch.hpp"
#include "base/text.hpp"
#include "policy/references.hpp"

namespace policy {
namespace {

std::string dotted(std::string_view pointer) {
  std::string path;
  for (const auto& step : base::parse_pointer(pointer).value_or(base::Pointer())) {
    if (step.find_first_not_of("0123456789") == std::string::npos || step.find_first_of("./") != std::string::npos) {
      path += "[" + step + "]";
    } else {
      path += (path.empty() ? "" : ".") + step;
    }
  }
  return base::shortened(path, 300);
}

}  // namespace

std::string Source::title() const {
  if (kube::name_of(object).empty()) return base::shortened(kube::kind_of(object), 100);
  return base::shortened(kube::ObjectKey::of(object).describe(), 400);
}

std::string Source::where(std::string_view pointer) const {
  return fmt::format("{}:{}", file, document.line_of(place + std::string(pointer)));
}

std::string Source::say(std::string_view pointer, std::string_view remark) const {
  std::string message = where(pointer);
  for (const auto& piece : {title(), dotted(pointer), std::string(remark)}) {
    if (!piece.empty()) message += ": " + piece;
  }
  return base::printable(message);
}

void Source::refuse(std::string_view pointer, std::string_view cause) const { throw base::Error(say(pointer, cause)); }

Part Part::operator[](std::string_view key) const {
  return {source_, &base::at(*value_, {key}), pointer_ + base::pointer_step(key)};
}

std::vector<Part> Part::items() const {
  std::vector<Part> parts;
  for (const auto& item : base::items(*value_)) {
    parts.push_back(Part(source_, &item, pointer_ + "/" + std::to_string(parts.size())));
  }
  return parts;
}

void settle_labels_and_annotations(Json& object) {
  for (const std::string_view name : {"labels", "annotations"}) {
    Json* map = base::find(object, {"metadata", name});
    if (map == nullptr || map->is_null() || is_lone_reference(*map)) continue;
    if (!map->is_object()) base::fail("metadata.{} must be a map", name);
    for (auto& field : map->get_object()) {
      if (field.value().is_null()) field.value() = "";
      if (!field.value().is_string()) {
        base::fail("the value of {} in metadata.{} must be a string; put it in quotes", std::string_view(field.key()),
                   name);
      }
    }
  }
}

}  // namespace policy
