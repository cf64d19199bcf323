#include "base/json_patch.hpp"

#include <set>

#include <absl/strings/str_replace.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace base {
namespace {

Json* child_at(Json& parent, std::string_view step) {
  if (parent.is_object()) return parent.get_object().if_contains(step);
  const auto index = list_index(step, items(parent).size());
  return index ? &parent.get_array()[*index] : nullptr;
}

Json* parent_at(Json& root, const Pointer& pointer) {
  return find_at(root, Pointer(pointer.begin(), pointer.end() - 1));
}

[[noreturn]] void refuse_patch(std::string_view operation, std::string_view path, std::string_view cause) {
  fail("cannot {} {}: {}", printable(shortened(operation, 20)), printable(shortened(path, 300)), cause);
}

Pointer pointer_for(std::string_view operation, std::string_view path) {
  auto pointer = parse_pointer(path);
  if (!pointer) refuse_patch(operation, path, "a path must start with /");
  return std::move(*pointer);
}

Json& existing_at(Json& root, std::string_view operation, std::string_view path) {
  Json* found = find_at(root, pointer_for(operation, path));
  if (found == nullptr) refuse_patch(operation, path, "there is nothing at that path");
  return *found;
}

void add_at(Json& root, std::string_view path, const Pointer& pointer, Json value) {
  Json* parent = parent_at(root, pointer);
  if (parent == nullptr || parent->is_null()) refuse_patch("add", path, "its parent does not exist");
  if (!parent->is_structured()) refuse_patch("add", path, "its parent is neither a map nor a list");
  if (parent->is_object()) {
    parent->get_object()[pointer.back()] = std::move(value);
    return;
  }
  Array& list = parent->get_array();
  const auto index = pointer.back() == "-" ? list.size() : list_index(pointer.back(), list.size() + 1);
  if (!index) refuse_patch("add", path, fmt::format("that is no place in a list of {}", list.size()));
  list.insert(list.begin() + *index, std::move(value));
}

std::string_view path_in(const Json& operation, std::string_view key) {
  if (!at(operation, {key}).is_string()) fail("a patch operation has no \"{}\"", key);
  return text(operation, {key});
}

// Each copy can double the document.
void apply_operation(Json& root, const Json& operation, std::size_t& bytes_copied) {
  const auto name = path_in(operation, "op");
  const auto path = path_in(operation, "path");
  if (name == "copy" || name == "move") {
    const auto from = path_in(operation, "from");
    Json value = existing_at(root, name, from);
    bytes_copied += to_json(value).size();
    if (bytes_copied > kMaxObjectBytes) {
      refuse_patch(name, from, fmt::format("the patch copies more than the limit of {} MiB", kMaxObjectBytes >> 20));
    }
    if (name == "move" && path.starts_with(std::string(from) + "/"))
      refuse_patch(name, from, "the target is inside it");
    if (name == "move") remove_at(root, pointer_for(name, from));
    return patch_at(root, "add", path, std::move(value));
  }
  if (name != "remove" && find(operation, {"value"}) == nullptr) refuse_patch(name, path, "no value is given");
  const Json& value = at(operation, {"value"});
  if (name != "test") return patch_at(root, name, path, value);
  // Printing makes 1.0 and 1 the same number.
  if (parse_json(to_json(existing_at(root, name, path))) != parse_json(to_json(value))) {
    fail("the test of {} failed", printable(shortened(path, 300)));
  }
}

}  // namespace

std::optional<Pointer> parse_pointer(std::string_view text) {
  if (!text.empty() && text[0] != '/') return std::nullopt;
  Pointer pointer;
  while (!text.empty()) {
    auto& step = pointer.emplace_back(take_front(text, text.find('/', 1)).substr(1));
    absl::StrReplaceAll({{"~1", "/"}, {"~0", "~"}}, &step);
  }
  return pointer;
}

std::string pointer_step(std::string_view key) {
  return "/" + absl::StrReplaceAll({key.data(), key.size()}, {{"~", "~0"}, {"/", "~1"}});
}

std::optional<std::size_t> list_index(std::string_view step, std::size_t size) {
  auto index = parse_as<std::int64_t>(step);
  if (index && *index < 0) *index += static_cast<std::int64_t>(size);
  if (!index || *index < 0 || static_cast<std::size_t>(*index) >= size) return std::nullopt;
  return static_cast<std::size_t>(*index);
}

Json* find_at(Json& root, const Pointer& pointer) {
  Json* here = &root;
  for (const auto& step : pointer) {
    here = child_at(*here, step);
    if (here == nullptr) break;
  }
  return here;
}

const Json* find_at(const Json& root, const Pointer& pointer) { return find_at(const_cast<Json&>(root), pointer); }

bool set_at(Json& root, const Pointer& pointer, Json value) {
  if (pointer.size() > kMaxDepth) return false;
  Json* here = &root;
  for (const auto& step : pointer) {
    if (here->is_null()) here->emplace_object();
    here = here->is_object() ? &ensure(*here, {step}) : child_at(*here, step);
    if (here == nullptr) return false;
  }
  *here = std::move(value);
  return true;
}

bool remove_at(Json& root, const Pointer& pointer) {
  Json* parent = pointer.empty() ? nullptr : parent_at(root, pointer);
  const Json* found = parent == nullptr ? nullptr : child_at(*parent, pointer.back());
  if (found == nullptr) return false;
  if (parent->is_object()) return erase(*parent, {pointer.back()});
  parent->get_array().erase(found);
  return true;
}

void for_each_difference(const Json* before, const Json* after, const DifferenceVisitor& visit,
                         const std::string& pointer) {
  if (before == nullptr || after == nullptr) return visit(pointer, before, after);
  if (*before == *after) return;
  if (before->kind() != after->kind() || !before->is_structured() || items(*before).size() != items(*after).size())
    return visit(pointer, before, after);
  std::set<std::string_view> keys;
  for (const Json* side : {before, after}) {
    for (const auto& field : fields(*side)) keys.insert(field.key());
  }
  for (const auto key : keys)
    for_each_difference(find(*before, {key}), find(*after, {key}), visit, pointer + pointer_step(key));
  for (std::size_t i = 0; i < items(*before).size(); ++i)
    for_each_difference(&items(*before)[i], &items(*after)[i], visit, fmt::format("{}/{}", pointer, i));
}

void patch_at(Json& root, std::string_view operation, std::string_view path, Json value) {
  const Pointer pointer = pointer_for(operation, path);
  if (operation == "remove") {
    if (!remove_at(root, pointer)) refuse_patch(operation, path, "there is nothing at that path");
    return;
  }
  if (operation != "add" && operation != "replace") refuse_patch(operation, path, "no such operation");
  if (pointer.size() > kMaxDepth || too_deep(value, kMaxDepth - pointer.size())) {
    refuse_patch(operation, path, fmt::format("it would be nested deeper than the limit of {}", kMaxDepth));
  }
  if (operation == "add" && !pointer.empty()) return add_at(root, path, pointer, std::move(value));
  existing_at(root, operation, path) = std::move(value);
}

void apply_json_patch(Json& root, const Json& operations) {
  if (!operations.is_array()) fail("a JSON patch must be a list of operations");
  Json patched = root;
  std::size_t bytes_copied = 0;
  for (const auto& operation : operations.get_array()) apply_operation(patched, operation, bytes_copied);
  root = std::move(patched);
}

}  // namespace base
