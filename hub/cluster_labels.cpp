#include "hub/cluster_labels.hpp"

#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "kube/object.hpp"

namespace hub {

base::Json relabel(base::Json& on_hub, const base::Json& written, std::string_view set) {
  const std::string record = fmt::format("{}{}", kPublishedLabels, set);
  base::Json patch;
  std::set<std::string> wanted;
  for (const auto& label : base::fields(written, {"metadata", "labels"})) {
    wanted.emplace(label.key());
    base::Json& present = base::ensure(on_hub, {"metadata", "labels", label.key()});
    if (present != label.value()) base::ensure(patch, {"metadata", "labels", label.key()}) = present = label.value();
  }
  if (const auto keys = fmt::to_string(fmt::join(wanted, ",")); keys != kube::annotation(on_hub, record))
    base::ensure(patch, {"metadata", "annotations", record}) = keys.empty() ? base::Json() : base::Json(keys);

  for (const auto& note : base::fields(on_hub, {"metadata", "annotations"})) {
    if (!note.key().starts_with(kPublishedLabels) || note.key() == record) continue;
    for (auto& key : base::split(base::text(note.value()), ',')) wanted.insert(std::move(key));
  }
  for (const auto& key : base::split(kube::annotation(on_hub, record), ',')) {
    if (!wanted.contains(key) && base::erase(on_hub, {"metadata", "labels", key}))
      base::ensure(patch, {"metadata", "labels", key}) = nullptr;
  }
  return patch;
}

}  // namespace hub
