#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace policy {

inline constexpr std::string_view kUsuallySkipped = "kube-.*";

// The namespaces whose objects are not propagated, as karmada-controller-manager's flag names them.
class SkippedNamespaces {
 public:
  SkippedNamespaces() = default;
  // Each pattern is a regular expression for a whole name, or a name with `*` for any letters. Throws base::Error.
  explicit SkippedNamespaces(const std::vector<std::string>& patterns);

  [[nodiscard]] bool contains(std::string_view ns) const { return !ns.empty() && matches_(ns); }

 private:
  std::function<bool(std::string_view)> matches_ = [](std::string_view ns) { return ns.starts_with("kube-"); };
};

// What `render`, `publish` and a folder may be told besides their input.
struct RenderOptions {
  // A template that no policy selects goes to every cluster.
  bool propagate_all = false;
  SkippedNamespaces skipped;
  // A template that goes to no cluster is an error.
  bool strict = false;
};

}  // namespace policy
