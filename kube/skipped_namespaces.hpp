#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kube {

inline constexpr std::string_view kUsuallySkipped = "kube-.*";

// The namespaces whose objects are not propagated, as karmada-controller-manager's flag names them.
class SkippedNamespaces {
 public:
  SkippedNamespaces() = default;
  // Each pattern is a regular expression for a whole name, or a name with `*` for any text. Throws Error.
  explicit SkippedNamespaces(const std::vector<std::string>& patterns);

  [[nodiscard]] bool contains(std::string_view ns) const { return !ns.empty() && matches_(ns); }

 private:
  std::function<bool(std::string_view)> matches_ = [](std::string_view ns) { return ns.starts_with("kube-"); };
};

}  // namespace kube
