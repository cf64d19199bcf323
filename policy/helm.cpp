#include "policy/helm.hpp"

#include <set>

#include "base/text.hpp"
#include "work/keys.hpp"

namespace policy {
namespace {

constexpr std::string_view kHelmHook = "helm.sh/hook";

std::vector<std::string> occasions_of(const Json& object) {
  return base::split(base::lower(kube::annotation(object, kHelmHook)), ',');
}

bool is_helm_hook(const Source& source) { return !occasions_of(source.object).empty(); }

bool is_for_a_release(const std::string& occasion) {
  return occasion == "pre-install" || occasion == "post-install" || occasion == "pre-upgrade" ||
         occasion == "post-upgrade" || occasion == "crd-install";
}

void mark_to_run_again(Json& hook) {
  const auto type = fmt::format("{}/{}", kube::group_part(kube::api_version_of(hook)), kube::kind_of(hook));
  if (type != "batch/Job" && type != "/Pod") return;
  if (base::find(hook, {"metadata", "annotations", work::kRecreate}) == nullptr)
    kube::set_annotation(hook, work::kRecreate, "true");
}

}  // namespace

void drop_helm_download_lines(std::vector<base::YamlDocument>& documents) {
  for (auto& document : documents) {
    bool found = false;
    for (const std::string_view key : {"Pulled", "Digest"}) {
      if (base::at(document.value, {key}).is_string()) found |= base::erase(document.value, {key});
    }
    if (found && base::fields(document.value).empty()) document.value = nullptr;
  }
  std::erase_if(documents, [](const base::YamlDocument& document) { return document.value.is_null(); });
}

void settle_helm_hooks(std::vector<Source>& sources, Warnings& warnings) {
  std::erase_if(sources, [&](const Source& source) {
    const auto occasions = occasions_of(source.object);
    if (occasions.empty() || std::ranges::any_of(occasions, is_for_a_release)) return false;
    warnings.push_back(
        source.say("", fmt::format("is left out: it is a Helm hook for {}, and not for install or upgrade",
                                   base::shortened(kube::annotation(source.object, kHelmHook), 100))));
    return true;
  });
  for (auto& source : sources) {
    if (is_helm_hook(source)) mark_to_run_again(source.object);
  }
}

void drop_replaced_helm_hooks(std::vector<Source>& templates, Warnings& warnings) {
  if (std::ranges::none_of(templates, is_helm_hook)) return;
  std::set<kube::ObjectKey> ordinary;
  for (const auto& source : templates) {
    if (!is_helm_hook(source)) ordinary.insert(kube::ObjectKey::of(source.object));
  }
  std::erase_if(templates, [&](const Source& source) {
    if (!is_helm_hook(source) || !ordinary.contains(kube::ObjectKey::of(source.object))) return false;
    warnings.push_back(
        source.say("", "is left out: it is a Helm hook, and the input has an ordinary object of its name"));
    return true;
  });
}

}  // namespace policy
