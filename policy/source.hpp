#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/yaml.hpp"
#include "kube/object.hpp"

namespace policy {

using base::Json;
using Warnings = std::vector<std::string>;

// An object of the input, and where it was written.
struct Source {
  Json object;
  std::string file;
  // Its document without the value, and its place in that document if that is a List.
  base::YamlDocument document;
  std::string place;

  // Such as "Deployment shop/web".
  [[nodiscard]] std::string title() const;
  // "file:line" of a JSON pointer into the object.
  [[nodiscard]] std::string where(std::string_view pointer = {}) const;
  // "file:line: OverridePolicy shop/near: spec.overrideRules[0]: remark"
  [[nodiscard]] std::string say(std::string_view pointer, std::string_view remark) const;
  // Throws base::Error.
  [[noreturn]] void refuse(std::string_view pointer, std::string_view cause) const;
};

// A part of a Source, which can be blamed. It must not outlive the Source.
class Part {
 public:
  explicit Part(const Source& source) : source_(&source), value_(&source.object) {}

  // Null if there is no such key.
  Part operator[](std::string_view key) const;
  [[nodiscard]] std::vector<Part> items() const;
  // The same place, with another value, which must outlive the result.
  [[nodiscard]] Part holding(const Json& value) const { return {source_, &value, pointer_}; }

  [[nodiscard]] const Json& value() const { return *value_; }
  [[nodiscard]] std::string_view text() const { return base::text(*value_); }
  [[nodiscard]] bool given() const { return !value_->is_null(); }
  [[nodiscard]] bool has_items() const { return !base::items(*value_).empty(); }

  [[nodiscard]] const Source& source() const { return *source_; }
  [[nodiscard]] const std::string& pointer() const { return pointer_; }
  [[nodiscard]] std::string say(std::string_view remark) const { return source_->say(pointer_, remark); }
  [[noreturn]] void refuse(std::string_view cause) const { source_->refuse(pointer_, cause); }

 private:
  Part(const Source* source, const Json* value, std::string pointer)
      : source_(source), value_(value), pointer_(std::move(pointer)) {}

  const Source* source_;
  const Json* value_;
  std::string pointer_;
};

// Writes "" for each null label and annotation. Throws base::Error if one is not a string, naming its key.
void settle_labels_and_annotations(Json& object);

}  // namespace policy
