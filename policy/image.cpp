#include "policy/image.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace policy {
namespace {

constexpr auto kNowhere = std::string_view::npos;

bool is_made_of(std::string_view text, int (*allowed)(int), std::string_view others = {}) {
  return !text.empty() && std::ranges::all_of(text, [&](char each) {
    return allowed(static_cast<unsigned char>(each)) != 0 || others.find(each) != kNowhere;
  });
}

bool is_image_tag(std::string_view tag) {
  return tag.size() <= 128 && is_made_of(tag, std::isalnum, "_.-") && tag[0] != '.' && tag[0] != '-';
}

bool is_image_digest(std::string_view digest) {
  const auto colon = digest.find(':');
  return colon != kNowhere && is_made_of(digest.substr(0, 1), std::isalpha) &&
         is_made_of(digest.substr(0, colon), std::isalnum, "-_+.") && digest.size() - colon > 32 &&
         is_made_of(digest.substr(colon + 1), std::isxdigit);
}

// Runs of lower-case letters and digits, joined by "/", ".", "_", "__" or dashes.
bool is_image_path(std::string_view path) {
  constexpr std::string_view kInRun = "abcdefghijklmnopqrstuvwxyz0123456789";
  while (path.find_first_of(kInRun) == 0) {
    const auto run = path.find_first_not_of(kInRun);
    if (run == kNowhere) return true;
    const auto joint = path.substr(run, path.find_first_of(kInRun, run) - run);
    if (joint != "/" && joint != "." && joint != "_" && joint != "__" && joint.find_first_not_of('-') != kNowhere)
      break;
    path.remove_prefix(run + joint.size());
  }
  return false;
}

bool is_image_host(std::string_view host) {
  if (const auto colon = host.rfind(':'); colon != kNowhere && !host.ends_with(']')) {
    if (!is_made_of(host.substr(colon + 1), std::isdigit)) return false;
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']'))
    return is_made_of(host.substr(1, host.size() - 2), std::isxdigit, ":");
  return is_made_of(host, std::isalnum, ".-") && host.find_first_of(".-") != 0 && !host.ends_with('.');
}

struct ImageParts {
  std::string registry;
  std::string repository;
  std::string tag;
  std::string digest;
};

// Empty if it is not an image reference.
std::optional<ImageParts> parts_of_image(std::string_view image) {
  ImageParts parts;
  std::string_view name = image;
  bool valid = true;
  if (const auto at = name.find('@'); at != kNowhere) {
    parts.digest = name.substr(at + 1);
    valid = is_image_digest(parts.digest);
    name = name.substr(0, at);
  }
  if (const auto colon = name.find_last_of(":/"); colon != kNowhere && name[colon] == ':') {
    parts.tag = name.substr(colon + 1);
    valid = valid && is_image_tag(parts.tag);
    name = name.substr(0, colon);
  }
  const auto slash = name.find('/');
  const auto first = name.substr(0, slash);
  const auto rest = name.substr(slash + 1);
  valid = valid && name.size() <= 255 &&
          (is_image_path(name) || (slash != kNowhere && is_image_host(first) && is_image_path(rest)));
  if (!valid) return std::nullopt;
  const bool has_registry = slash != kNowhere && (first.find_first_of(".:") != kNowhere || first == "localhost");
  parts.registry = has_registry ? first : "";
  parts.repository = has_registry ? rest : name;
  return parts;
}

// `value` is a tag, a digest, or both as in "1.0@sha256:...".
void replace_version(ImageParts& parts, std::string_view value) {
  if (value == parts.tag) return;
  const bool is_digest = is_image_digest(value);
  parts.tag = is_digest ? "" : base::take_until(value, '@');
  parts.digest = value;
}

void change_tag(ImageParts& parts, std::string_view operation, std::string_view value) {
  if (operation == "remove") return replace_version(parts, "");
  const std::string changed = (operation == "add" ? parts.tag : "") + std::string(value);
  // As in Karmada, a suffix such as "-rc1" passes over an image that has no version to add it to.
  const bool has_version = !parts.tag.empty() || !parts.digest.empty();
  if (operation == "add" && !has_version && !is_image_tag(changed) && is_image_tag("0" + changed)) return;
  if (!is_image_digest(changed) && !is_image_tag(changed.substr(0, changed.find('@'))))
    base::fail("\"{}\" is neither a tag nor a digest", base::shortened(changed, 200));
  replace_version(parts, changed);
}

}  // namespace

bool is_image_reference(std::string_view image) { return parts_of_image(image).has_value(); }

std::string override_image(std::string_view image, std::string_view component, std::string_view operation,
                           std::string_view value) {
  auto parts = parts_of_image(image);
  if (!parts) base::fail("\"{}\" is not an image reference", base::shortened(image, 200));
  if (operation == "replace" && value.empty()) base::fail("replace needs a value");
  if (component == "Tag") {
    change_tag(*parts, operation, value);
  } else {
    std::string& part = component == "Registry" ? parts->registry : parts->repository;
    if (operation != "add") part.clear();
    if (operation != "remove") part += value;
  }
  std::string result = parts->registry.empty() ? parts->repository : parts->registry + "/" + parts->repository;
  if (!parts->tag.empty()) result += ":" + parts->tag;
  if (!parts->digest.empty()) result += "@" + parts->digest;
  if (!is_image_reference(result))
    base::fail("the result, \"{}\", is not an image reference", base::shortened(result, 200));
  return result;
}

}  // namespace policy
